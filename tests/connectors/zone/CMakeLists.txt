sluice_test(topics LINKS test_http test_program LABELS program)
add_dependencies(topics_test sluice)
set_tests_properties(topics PROPERTIES ENVIRONMENT "SLUICE_TEST_PROGRAM=$<TARGET_FILE:sluice>")
