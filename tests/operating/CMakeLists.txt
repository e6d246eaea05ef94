sluice_test(operating LINKS sluice_zone test_http test_program LABELS mysql program)
add_dependencies(operating_test sluice)
set_tests_properties(operating PROPERTIES ENVIRONMENT "SLUICE_TEST_PROGRAM=$<TARGET_FILE:sluice>")
