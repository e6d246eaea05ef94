add_library(test_server STATIC daemon.cpp)
target_link_libraries(test_server PUBLIC test_http)
target_compile_definitions(test_server PRIVATE SERVER_ARCHITECTURE="${CMAKE_LIBRARY_ARCHITECTURE}")
