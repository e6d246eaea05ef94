# Run by CPack on the staged files, for the places where Debian differs from `cmake --install`.
set(share ${CPACK_TEMPORARY_DIRECTORY}/ALL_COMPONENTS_IN_ONE/usr/share)
execute_process(COMMAND gzip -9n ${share}/man/man1/sluice.1 COMMAND_ERROR_IS_FATAL ANY)
file(CREATE_LINK sluice.1.gz ${share}/man/man1/sluice-admin.1.gz SYMBOLIC)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)

# The changelog of a native package must be in Debian's format, so the project's own becomes NEWS.
set(doc ${share}/doc/sluice)
string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${doc}/changelog "sluice (${CPACK_PACKAGE_VERSION}) bookworm; urgency=medium

  * Built from source. NEWS.gz lists the changes.

 -- ${CPACK_PACKAGE_CONTACT}  ${date}
")
file(COPY_FILE ${CMAKE_CURRENT_LIST_DIR}/../../../CHANGELOG.md ${doc}/NEWS)
file(CHMOD ${doc}/changelog ${doc}/NEWS PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
execute_process(COMMAND gzip -9n ${doc}/changelog ${doc}/NEWS COMMAND_ERROR_IS_FATAL ANY)
