# What must be written once for each processor: the headers here, and a directory for each.
file(GLOB sources CONFIGURE_DEPENDS ${TARE_ARCH}/*.c)
add_library(tare_arch STATIC ${sources})
