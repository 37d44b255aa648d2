find_library(ELF_LIBRARY elf REQUIRED)
find_library(DW_LIBRARY dw REQUIRED)
find_library(IBERTY_LIBRARY iberty REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(tare_symbols STATIC ${sources})
target_link_libraries(tare_symbols PUBLIC tare_profile tare_arm64 ${DW_LIBRARY} ${ELF_LIBRARY} ${IBERTY_LIBRARY})
