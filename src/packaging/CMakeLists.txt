# `cmake --install` installs the component `program`. The .deb adds `service`, which needs a system user.
include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)

install(TARGETS sluice)
install(FILES ${PROJECT_BINARY_DIR}/sluice.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES completion.bash RENAME sluice DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES completion.fish RENAME sluice.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(FILES completion.zsh RENAME _sluice DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)

set(service COMPONENT service EXCLUDE_FROM_ALL)
install(PROGRAMS sluice-admin TYPE BIN ${service})
install(FILES sluice.service DESTINATION /lib/systemd/system ${service})
install(FILES environment DESTINATION /etc/sluice PERMISSIONS OWNER_READ OWNER_WRITE ${service})
install(DIRECTORY DESTINATION /etc/sluice/config ${service})
install(FILES debian/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR} ${service})
install(FILES debian/lintian-overrides RENAME sluice DESTINATION ${CMAKE_INSTALL_DATADIR}/lintian/overrides ${service})

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian/layout.cmake)
# As with Debian's own tools, the maintainer is whoever builds the package. The default address is one that cannot exist.
set(CPACK_PACKAGE_CONTACT "Unmaintained local build <nobody@sluice.invalid>")
if(DEFINED ENV{DEBFULLNAME} AND DEFINED ENV{DEBEMAIL})
  set(CPACK_PACKAGE_CONTACT "$ENV{DEBFULLNAME} <$ENV{DEBEMAIL}>")
endif()
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "keeps databases and files in step with a source")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Sluice extracts records, finds what changed since the last run, holds the job
if too much did, and otherwise loads only the changes. It is configured in
TOML, and runs by hand, from cron or as a fleet of workers.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What no linker sees: authorities for TLS, the plugins that sign in to MySQL, and time zones. The image reads it too.
file(STRINGS unlinked-depends unlinked)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS unlinked-depends)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, ${unlinked}")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst postrm prerm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/debian/)
include(CPack)
