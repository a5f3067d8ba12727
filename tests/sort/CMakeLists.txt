target_sources(tally_tests PRIVATE cases_test.cpp experiment_test.cpp harness.cpp interface_test.cpp property_test.cpp)
