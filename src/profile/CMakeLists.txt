find_package(ZLIB REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(tare_profile STATIC ${sources})
target_link_libraries(tare_profile PUBLIC tare_base ${ZSTD_LIBRARY} ZLIB::ZLIB m)
