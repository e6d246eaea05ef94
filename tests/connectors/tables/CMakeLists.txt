sluice_test(tables LINKS sluice_tables test_mysql test_postgres LABELS mysql)

# The tests that change the server's global settings run apart, while no other suite uses it.
set_tests_properties(tables PROPERTIES ENVIRONMENT "GTEST_FILTER=-MysqlServerSettings.*")
add_test(NAME tables_server_settings COMMAND tables_test --gtest_brief=1 --gtest_filter=MysqlServerSettings.*)
set_tests_properties(tables_server_settings PROPERTIES LABELS mysql RUN_SERIAL TRUE TIMEOUT 900)
