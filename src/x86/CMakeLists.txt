find_library(ZYDIS_LIBRARY Zydis REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(tare_x86 STATIC ${sources})
target_link_libraries(tare_x86 PUBLIC ${ZYDIS_LIBRARY})
