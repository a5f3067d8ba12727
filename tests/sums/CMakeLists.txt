find_package(PkgConfig REQUIRED)
pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET GLOBAL mpfr)
target_link_libraries(tally_tests PRIVATE PkgConfig::MPFR)
target_sources(tally_tests PRIVATE scatter_test.cpp plan_test.cpp reduce_test.cpp grid_test.cpp exact_test.cpp
                                   verifier_test.cpp large_test.cpp views_test.cpp workspace_test.cpp)

if(MPI_FOUND)
  add_executable(test_ranks ranks_test.cpp ../distributed/exchange_test.cpp ../distributed/sort_test.cpp)
  tally_unity_build(test_ranks 0 0)
  target_link_libraries(test_ranks PRIVATE tally_run tally_full GTest::gmock PkgConfig::MPFR)
  target_compile_options(test_ranks PRIVATE -O0)
  tally_add_mpi_test(library.ranks test_ranks --gtest_brief=1 --gtest_filter=-*Large*)
  tally_add_mpi_test(library.ranks_of_2_threads test_ranks --gtest_brief=1 --gtest_filter=Exchanges.*
                     --kokkos-num-threads=2)
endif()

# test_flags.py compiles this source itself, with several flags.
# The target gives it the include paths, and the linter the file.
add_library(compiled_with_flags OBJECT EXCLUDE_FROM_ALL compiler_flags.cpp)
target_link_libraries(compiled_with_flags PRIVATE tally::tally)
if(Kokkos_ENABLE_OPENMP AND NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_HIP)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  add_test(NAME library.flags COMMAND Python3::Interpreter -B -m pytest -q -rs -p no:cacheprovider
                                      ${CMAKE_CURRENT_SOURCE_DIR}/test_flags.py)
  set(includes "$<JOIN:$<TARGET_PROPERTY:compiled_with_flags,INCLUDE_DIRECTORIES>,|-I>")
  set(environment CXX=${CMAKE_CXX_COMPILER} OMP_NUM_THREADS=1 "TALLY_COMPILE=-fopenmp|-I${includes}"
                  "TALLY_LINK=$<TARGET_FILE:Kokkos::kokkoscore>|-ldl|-Wl,-rpath,$<TARGET_FILE_DIR:Kokkos::kokkoscore>")
  set_tests_properties(library.flags PROPERTIES ENVIRONMENT "${environment}")
endif()
