pkg_check_modules(remote_test_packages REQUIRED QUIET IMPORTED_TARGET libarchive)
sluice_test(remote LINKS sluice_sftp sluice_ftp test_program test_sftp test_ftp PkgConfig::remote_test_packages
  LABELS program)
add_dependencies(remote_test sluice)
set_tests_properties(remote PROPERTIES ENVIRONMENT "SLUICE_TEST_PROGRAM=$<TARGET_FILE:sluice>")
