add_library(test_ftp STATIC ftp_server.cpp)
target_link_libraries(test_ftp PUBLIC test_server)
