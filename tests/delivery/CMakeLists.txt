sluice_test(delivery LINKS sluice_worker test_http test_program LABELS program)
add_dependencies(delivery_test sluice)
set_tests_properties(delivery PROPERTIES ENVIRONMENT "SLUICE_TEST_PROGRAM=$<TARGET_FILE:sluice>")
