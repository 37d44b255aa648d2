file(GLOB event_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/data/events/*.txt)
add_custom_command(OUTPUT catalog_tables.c
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/catalog_tables.c
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_events.cmake
  DEPENDS embed_events.cmake ${event_files})

# libtare links the core, so it needs only libc, and never prints or exits.
file(GLOB sources CONFIGURE_DEPENDS core/*.c)
add_library(tare_counters_core STATIC ${sources} catalog_tables.c)
set_target_properties(tare_counters_core PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(tare_counters STATIC ${sources})
target_link_libraries(tare_counters PUBLIC tare_counters_core tare_base ${CMAKE_DL_LIBS})
