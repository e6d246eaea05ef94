pkg_check_modules(whole_files_test_packages REQUIRED QUIET IMPORTED_TARGET libarchive)
sluice_test(whole_files LINKS sluice_files test_program PkgConfig::whole_files_test_packages LABELS mysql program)
add_dependencies(whole_files_test sluice)
set_tests_properties(whole_files PROPERTIES ENVIRONMENT "SLUICE_TEST_PROGRAM=$<TARGET_FILE:sluice>;SLUICE_TEST_SOURCE=${PROJECT_SOURCE_DIR}")
