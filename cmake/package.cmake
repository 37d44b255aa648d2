# What CPack needs to make the Debian package.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tare contributors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "performance counts without the noise")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"Counts a program's instructions exactly, reads hardware counters, and says why two runs or
builds differ. Includes libtare, which measures regions inside a program.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian_layout.cmake)

set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# So that others' packages can depend on libtare. CPack then runs ldconfig too.
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# These are loaded at run time, where dpkg-shlibdeps cannot see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libmicrohttpd12, libpfm4")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, libc6-dbg")

include(CPack)
