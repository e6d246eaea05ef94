add_library(test_store STATIC test_store.cpp)
target_link_libraries(test_store PUBLIC sluice_store test_mysql test_support)
