# What must be written once for each processor: the headers here, and a directory for each.
file(GLOB sources CONFIGURE_DEPENDS ${TARE_ARCH}/*.c)
add_library(tare_arch STATIC ${sources})
target_link_libraries(tare_arch PUBLIC tare_x86 tare_arm64 tare_base)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${TARE_ARCH}/known_program.S)
  add_executable(tare-known ${TARE_ARCH}/known_program.S)
  target_link_options(tare-known PRIVATE -nostdlib -static -fno-sanitize=all)
  set_target_properties(tare-known PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/libexec/tare)
  install(TARGETS tare-known DESTINATION libexec/tare)
endif()
