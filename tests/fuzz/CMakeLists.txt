add_executable(test_mutations mutations.cpp parsers.cpp)
target_link_libraries(test_mutations PRIVATE tally_front GTest::gtest_main)
target_compile_definitions(test_mutations PRIVATE TALLY_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")
target_compile_options(test_mutations PRIVATE -O1)
add_test(NAME mutations COMMAND test_mutations)

# The build that run.sh makes.
if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(fuzz_parser libfuzzer.cpp parsers.cpp)
  target_link_libraries(fuzz_parser PRIVATE tally_front)
  target_link_options(fuzz_parser PRIVATE -fsanitize=fuzzer)
endif()
