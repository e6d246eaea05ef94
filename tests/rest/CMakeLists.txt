sluice_test(rest LINKS test_rest test_program LABELS program)
add_dependencies(rest_test sluice)
set_tests_properties(rest PROPERTIES ENVIRONMENT "SLUICE_TEST_PROGRAM=$<TARGET_FILE:sluice>")
