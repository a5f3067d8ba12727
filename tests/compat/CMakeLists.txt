target_sources(tally_tests PRIVATE scatter_view_test.cpp)
