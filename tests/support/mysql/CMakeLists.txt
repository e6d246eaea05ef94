add_library(test_mysql STATIC mysql_database.cpp)
target_link_libraries(test_mysql PUBLIC sluice_sql GTest::gtest)
