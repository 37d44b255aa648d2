file(GLOB sources CONFIGURE_DEPENDS *.c)
# The translator is for x86-64 only, and elsewhere a stand-in says so.
if(TARE_ARCH STREQUAL x86_64)
  list(FILTER sources EXCLUDE REGEX "/count_absent\\.c$")
else()
  list(FILTER sources EXCLUDE REGEX "/translated[^/]*$")
endif()
add_library(tare_collect STATIC ${sources})
target_link_libraries(tare_collect PUBLIC tare_memory tare_counters tare_symbols tare_profile tare_base tare_arch tare_wire tare_x86)
