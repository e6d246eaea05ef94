add_library(test_rest STATIC rest_server.cpp)
target_link_libraries(test_rest PUBLIC test_http)
