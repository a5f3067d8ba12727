find_package(PkgConfig REQUIRED)
pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET GLOBAL mpfr)
target_link_libraries(tally_tests PRIVATE PkgConfig::MPFR)
target_sources(tally_tests PRIVATE scatter_test.cpp plan_test.cpp reduce_test.cpp grid_test.cpp exact_test.cpp
                                   verifier_test.cpp large_test.cpp)

if(MPI_FOUND)
  add_executable(test_ranks ranks_test.cpp)
  target_link_libraries(test_ranks PRIVATE tally_run tally_full GTest::gmock PkgConfig::MPFR)
  target_compile_options(test_ranks PRIVATE -O0)
  tally_add_mpi_test(library.ranks test_ranks --gtest_brief=1)
endif()
