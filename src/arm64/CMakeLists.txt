file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(tare_arm64 STATIC ${sources})
