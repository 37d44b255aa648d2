# Every file is found by its name, and is one test: unit/test_json.c is "unit/json", and
# count/test_signals.py is "count/signals".

set(layer_libraries)
foreach(layer ${TARE_LAYERS})
  if(TARGET tare_${layer})
    list(PREPEND layer_libraries tare_${layer})
  endif()
endforeach()

# These check themselves on whatever PMU there is. The rig runs them on an emulated one too.
file(GLOB pmu_tests CONFIGURE_DEPENDS pmu/*.c)
foreach(path ${pmu_tests})
  get_filename_component(name ${path} NAME_WE)
  add_executable(pmu_${name} ${path})
  target_include_directories(pmu_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(pmu_${name} PRIVATE ${layer_libraries})
  set_target_properties(pmu_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME pmu/${name} COMMAND pmu_${name})
  set_tests_properties(pmu/${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()
if(CMAKE_CROSSCOMPILING)
  return()
endif()

find_library(CMOCKA_LIBRARY cmocka REQUIRED)
# The system's Python comes first: it is the one that Debian's python3-* packages extend.
find_program(TARE_PYTHON python3 HINTS /usr/bin REQUIRED)

function(test_name variable path)
  string(REGEX REPLACE "/test_(.*)\\.[a-z]+$" "/\\1" name ${path})
  set(${variable} ${name} PARENT_SCOPE)
endfunction()

file(GLOB unit_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} unit/test_*.c)
if(NOT TARGET tare-engine)
  list(REMOVE_ITEM unit_tests unit/test_relocate.c unit/test_shapes.c)
endif()
foreach(path ${unit_tests})
  test_name(name ${path})
  get_filename_component(target ${path} NAME_WE)
  add_executable(${target} ${path})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE ${layer_libraries} ${CMOCKA_LIBRARY})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND ${target})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()

# The engine is no library, so the unit tests of it take the sources that they need.
if(TARGET tare-engine)
  add_library(shapes OBJECT unit/engine_stand_ins.c ../src/engine/translate/form.c
              ../src/engine/translate/shape.c ../src/engine/translate/shape_cache.c)
  target_link_libraries(test_relocate PRIVATE shapes)
  target_link_libraries(test_shapes PRIVATE shapes)
endif()

set(python_environment
  TARE=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tare
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}
  PYTHONDONTWRITEBYTECODE=1)
file(GLOB python_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
foreach(path ${python_tests})
  test_name(name ${path})
  add_test(NAME ${name} COMMAND ${TARE_PYTHON} -m support ${CMAKE_CURRENT_SOURCE_DIR}/${path})
  set_tests_properties(${name} PROPERTIES
    SKIP_RETURN_CODE 77 TIMEOUT 3600 ENVIRONMENT "${python_environment}")
endforeach()

# ctest starts the costliest tests first, but in a new build directory it has no times to go by.
set_tests_properties(rig/arm64 PROPERTIES COST 60)
set_tests_properties(count/oracle count/random count/stacks count/workloads vary/vary
  PROPERTIES COST 25)
