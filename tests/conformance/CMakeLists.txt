sluice_test(conformance LINKS test_ftp test_ldap test_postgres test_program test_rest test_sftp LABELS program)
add_dependencies(conformance_test sluice)
set_tests_properties(conformance PROPERTIES ENVIRONMENT "SLUICE_TEST_PROGRAM=$<TARGET_FILE:sluice>")
