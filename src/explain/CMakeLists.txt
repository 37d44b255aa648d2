file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(tare_explain STATIC ${sources})
target_link_libraries(tare_explain PUBLIC tare_collect tare_symbols tare_profile tare_x86 tare_arm64 tare_base)
