sluice_test(e2e LINKS test_http test_program test_smtp LABELS mysql program)
add_dependencies(e2e_test sluice)
# These come from the environment, so that the objects are the same in every checkout and the compiler cache can serve them.
set_tests_properties(e2e PROPERTIES ENVIRONMENT "SLUICE_TEST_PROGRAM=$<TARGET_FILE:sluice>;SLUICE_TEST_SOURCE=${PROJECT_SOURCE_DIR}")
