sluice_test(fleet LINKS test_http test_program test_smtp LABELS mysql program SHARDS 3)
add_dependencies(fleet_test sluice)
set_property(TEST fleet_0 fleet_1 fleet_2 APPEND PROPERTY ENVIRONMENT
  "SLUICE_TEST_PROGRAM=$<TARGET_FILE:sluice>" "SLUICE_TEST_SOURCE=${PROJECT_SOURCE_DIR}")
