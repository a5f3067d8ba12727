find_package(PkgConfig REQUIRED)
pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET GLOBAL mpfr)
target_link_libraries(tally_tests PRIVATE PkgConfig::MPFR)
target_sources(tally_tests PRIVATE scatter_test.cpp plan_test.cpp reduce_test.cpp grid_test.cpp exact_test.cpp
                                   verifier_test.cpp large_test.cpp)

if(MPI_FOUND)
  add_executable(test_ranks ranks_test.cpp)
  target_link_libraries(test_ranks PRIVATE tally_run GTest::gmock PkgConfig::MPFR)
  target_compile_options(test_ranks PRIVATE -O0)
  add_test(NAME library.ranks COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:test_ranks> --gtest_brief=1)
  set_tests_properties(library.ranks PROPERTIES TIMEOUT 120 ENVIRONMENT
    "OMP_NUM_THREADS=1;KOKKOS_DISABLE_WARNINGS=1;OMPI_ALLOW_RUN_AS_ROOT=1;OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1;OMPI_MCA_rmaps_base_oversubscribe=1;PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe")
endif()
