sluice_test(sif LINKS sluice_sif test_http test_program LABELS program)
target_sources(sif_test PRIVATE ../delivery/installation.cpp)
add_dependencies(sif_test sluice)
set_tests_properties(sif PROPERTIES ENVIRONMENT "SLUICE_TEST_PROGRAM=$<TARGET_FILE:sluice>")
