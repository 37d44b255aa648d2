file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(tare_wire STATIC ${sources})
