target_sources(tally_tests PRIVATE cases_test.cpp experiment_test.cpp harness.cpp interface_test.cpp property_test.cpp)
target_compile_options(tally_tests PRIVATE $<$<NOT:$<BOOL:${Kokkos_ENABLE_CUDA}>>:-fstrict-aliasing>) # off at -O1
