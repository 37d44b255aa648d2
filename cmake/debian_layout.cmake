# CPack runs this on the staged tree: Debian wants compressed man pages and a copyright file.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
file(GLOB pages ${share}/man/man*/*)
if(NOT pages)
  message(FATAL_ERROR "The package needs man pages: install scdoc and configure again")
endif()
execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
file(RENAME ${share}/doc/tare/LICENSE ${share}/doc/tare/copyright)
