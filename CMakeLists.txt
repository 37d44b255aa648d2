cmake_minimum_required(VERSION 3.20)
project(tare VERSION 0.1.0 LANGUAGES C ASM)

option(TARE_WERROR "Treat compiler warnings as errors" OFF)
option(TARE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
include(CTest)
include(GNUInstallDirs)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(TARE_ARCH x86_64)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(TARE_ARCH aarch64)
else()
  message(FATAL_ERROR "tare runs on x86-64 and arm64, not on ${CMAKE_SYSTEM_PROCESSOR}")
endif()

add_compile_definitions(_GNU_SOURCE)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wconversion>")
if(TARE_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-Werror>)
endif()
# So that sqrt is one instruction, and tare starts without loading libm.
add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-fno-math-errno>)
include_directories(src)

# The build tree has the installed tree's shape, so tare finds its engine the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

function(add_layers)
  foreach(layer ${ARGN})
    if(EXISTS ${PROJECT_SOURCE_DIR}/src/${layer}/CMakeLists.txt)
      add_subdirectory(src/${layer})
    endif()
  endforeach()
endfunction()

# The engine has no libc for a sanitizer to stand on, so it comes before their flags.
add_layers(engine)
if(TARE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
set(TARE_LAYERS base wire x86 arm64 arch counters regions profile symbols memory collect explain render cli)
add_layers(${TARE_LAYERS})

install(FILES LICENSE THIRD-PARTY.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES completion/tare.bash RENAME tare
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
include(cmake/man.cmake)
include(cmake/package.cmake)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
