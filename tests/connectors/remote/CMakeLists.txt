sluice_test(remote LINKS sluice_sftp sluice_ftp test_program test_sftp test_ftp LABELS program)
add_dependencies(remote_test sluice)
set_tests_properties(remote PROPERTIES ENVIRONMENT "SLUICE_TEST_PROGRAM=$<TARGET_FILE:sluice>")
