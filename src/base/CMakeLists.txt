file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(tare_base STATIC ${sources})
