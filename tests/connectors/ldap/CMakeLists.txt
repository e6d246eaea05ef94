sluice_test(ldap LINKS test_ldap test_program LABELS program)
add_dependencies(ldap_test sluice)
set_tests_properties(ldap PROPERTIES ENVIRONMENT "SLUICE_TEST_PROGRAM=$<TARGET_FILE:sluice>;SLUICE_TEST_SOURCE=${PROJECT_SOURCE_DIR}")
