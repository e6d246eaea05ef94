add_library(test_ldap STATIC ldap_server.cpp)
target_link_libraries(test_ldap PUBLIC test_server)
