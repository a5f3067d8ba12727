file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(test_front ${sources})
target_link_libraries(test_front PRIVATE tally_front GTest::gmock GTest::gtest_main)
# These tests spend their time in tally_front, and optimising GoogleTest's macros takes long.
set_target_properties(test_front PROPERTIES UNITY_BUILD ON)
target_compile_options(test_front PRIVATE -O0)
add_test(NAME front COMMAND test_front)
