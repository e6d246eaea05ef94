find_package(GTest REQUIRED)

# Tests are compiled without optimisation, which halves their build time; the code under test keeps its own.
add_compile_options(-O0 -Wall -Wextra -Wno-missing-field-initializers)
include_directories(${CMAKE_CURRENT_SOURCE_DIR})

# The suites that need only a part of the program.
add_custom_target(library_tests)

# sluice_test(NAME LINKS target... [LABELS label...] [SHARDS count])
# Makes the suite NAME_test from the sources of the calling folder. The label `mysql` marks those that use a server,
# and `program` those that need all or nearly all of the program.
function(sluice_test name)
  cmake_parse_arguments(arg "" "SHARDS" "LINKS;LABELS" ${ARGN})
  sluice_bundle(sources ${PROJECT_SOURCE_DIR}/tests)
  add_executable(${name}_test ${sources})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${name}_test PRIVATE ${arg_LINKS} test_support GTest::gtest_main)
  if(NOT "program" IN_LIST arg_LABELS)
    add_dependencies(library_tests ${name}_test)
  endif()
  if(NOT arg_SHARDS)
    add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
    set_tests_properties(${name} PROPERTIES LABELS "${arg_LABELS}" TIMEOUT 900)
    return()
  endif()
  math(EXPR last "${arg_SHARDS} - 1")
  foreach(shard RANGE ${last})
    add_test(NAME ${name}_${shard} COMMAND ${name}_test --gtest_brief=1)
    set_tests_properties(${name}_${shard} PROPERTIES LABELS "${arg_LABELS}" TIMEOUT 1800 COST 100
      ENVIRONMENT "GTEST_TOTAL_SHARDS=${arg_SHARDS};GTEST_SHARD_INDEX=${shard}")
  endforeach()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
