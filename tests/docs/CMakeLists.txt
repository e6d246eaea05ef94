sluice_test(extending LINKS sluice_steps sluice_connectors)

find_package(Python3 3.11 REQUIRED)
add_test(NAME docs COMMAND Python3::Interpreter -B -m unittest discover --start-directory ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(docs PROPERTIES LABELS program TIMEOUT 300 ENVIRONMENT "SLUICE_TEST_PROGRAM=$<TARGET_FILE:sluice>")
