add_library(test_sftp STATIC sftp_server.cpp)
target_link_libraries(test_sftp PUBLIC test_server)
target_compile_definitions(test_sftp PRIVATE PAM_MATRIX="/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/pam_wrapper/pam_matrix.so")
