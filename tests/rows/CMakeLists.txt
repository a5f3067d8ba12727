target_sources(tally_tests PRIVATE rows_test.cpp scalars_test.cpp types_test.cpp)
