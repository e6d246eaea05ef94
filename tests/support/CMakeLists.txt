file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(test_support STATIC ${sources})
target_link_libraries(test_support PUBLIC sluice_config sluice_record GTest::gtest)
