file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(tare_render STATIC ${sources})
target_link_libraries(tare_render PUBLIC tare_explain tare_symbols tare_profile tare_base)
include(page/embed.cmake)
