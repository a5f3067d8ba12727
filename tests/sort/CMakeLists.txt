target_sources(tally_tests PRIVATE cases_test.cpp harness.cpp property_test.cpp)
