find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(tare_memory STATIC ${sources})
target_link_libraries(tare_memory PUBLIC
  tare_profile tare_counters_core tare_arch tare_base Threads::Threads)
