file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(tare_cli STATIC ${sources})
target_link_libraries(tare_cli PUBLIC tare_render tare_collect)

add_executable(tare main.c)
target_compile_definitions(tare PRIVATE TARE_VERSION="${PROJECT_VERSION}")
target_link_libraries(tare PRIVATE tare_cli)
install(TARGETS tare)
