include(CMakePackageConfigHelpers)

# The markers' cost is measured from inside the library, so it has to call them as an optimised
# program does. On x86-64 that is without the PLT, which tare.h can only ask of gcc.
if(TARE_ARCH STREQUAL x86_64)
  set(caller_flags -fno-plt)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(libtare_objects OBJECT ${sources} ../base/io.c ../wire/region_record.c)
target_include_directories(libtare_objects PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(libtare_objects PRIVATE -O2 -fno-lto ${caller_flags})
set_target_properties(libtare_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(tare_counters_core PRIVATE -fno-lto)

# One object in which only the public names are global, so that ours cannot clash with a program's.
add_custom_command(OUTPUT libtare.o
  COMMAND ${CMAKE_LINKER} -r -o libtare.o $<TARGET_OBJECTS:libtare_objects>
          $<TARGET_FILE:tare_counters_core>
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=tare_* libtare.o
  DEPENDS libtare_objects $<TARGET_OBJECTS:libtare_objects> tare_counters_core
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(tare_regions STATIC libtare.o)

# nodelete: after dlclose, threads still have to release their state when they end.
add_library(libtare_shared SHARED $<TARGET_OBJECTS:libtare_objects>)
target_link_libraries(libtare_shared PRIVATE tare_counters_core)
target_link_options(libtare_shared PRIVATE -pthread
  LINKER:-z,nodelete,-z,now,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/libtare.map)

add_library(libtare_alloc SHARED alloc/allocations.c)
target_compile_options(libtare_alloc PRIVATE -fno-builtin -fexceptions -fno-sanitize=all)
target_link_options(libtare_alloc PRIVATE LINKER:-z,nodelete,-z,now -fno-sanitize=all)
target_link_libraries(libtare_alloc PRIVATE ${CMAKE_DL_LIBS})

set(libraries tare_regions libtare_shared libtare_alloc)
set_target_properties(${libraries} PROPERTIES OUTPUT_NAME tare LINKER_LANGUAGE C
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib
  VERSION ${PROJECT_VERSION} SOVERSION 0)
set_target_properties(tare_regions PROPERTIES EXPORT_NAME static)
set_target_properties(libtare_shared PROPERTIES EXPORT_NAME tare
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/libtare.map)
set_target_properties(libtare_alloc PROPERTIES EXPORT_NAME alloc OUTPUT_NAME tare-alloc)
target_link_options(tare_regions INTERFACE -pthread)
foreach(library tare_regions libtare_shared)
  target_compile_options(${library} INTERFACE ${caller_flags})
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()

# Both package files find the tree from their own place, so it can be moved.
file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" prefix_from_pkgconfig ${prefix_from_pkgconfig})
file(RELATIVE_PATH include_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(tare.pc.in tare.pc @ONLY)
write_basic_package_version_file(tare-config-version.cmake COMPATIBILITY SameMajorVersion)

install(TARGETS ${libraries} EXPORT tare)
install(EXPORT tare NAMESPACE tare:: FILE tare-config.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/tare)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tare-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/tare)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tare.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${PROJECT_SOURCE_DIR}/include/tare.h ${PROJECT_SOURCE_DIR}/include/tare.hpp
        TYPE INCLUDE)
