if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.S)
add_executable(tare-engine ${sources} ../base/executable.c ../wire/channel.c ../wire/flow.c
                           ../wire/handover.c ../x86/instruction.c ../memory/cache_model.c)

# No vector registers, thread-local storage or libc: all of those belong to the program.
target_compile_options(tare-engine PRIVATE
  -ffreestanding -fPIE -fvisibility=hidden -mgeneral-regs-only -fno-stack-protector
  -fno-strict-aliasing -fcf-protection=none -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(tare-engine PRIVATE -nostdlib -static-pie -fno-sanitize=all)
set_target_properties(tare-engine PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/libexec/tare)
install(TARGETS tare-engine DESTINATION libexec/tare)

# Translating a block takes a hundred small calls between files. The compiler's own calls to the
# string functions arise too late for those to take part.
include(CheckIPOSupported)
check_ipo_supported(RESULT can_optimise_when_linking LANGUAGES C)
if(can_optimise_when_linking)
  set_target_properties(tare-engine PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
  set_source_files_properties(core/string.c PROPERTIES COMPILE_OPTIONS -fno-lto)
endif()
