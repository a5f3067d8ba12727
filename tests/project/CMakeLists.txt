# The project as its users meet it: installed, consumed, launched on several ranks, and documented.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
foreach(name IN ITEMS benchmarks consumers decks docs layers owned ranks)
  add_test(NAME project.${name} COMMAND Python3::Interpreter -B -m pytest -q -rs -p no:cacheprovider
                                        ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  set(environment
      TALLY=$<TARGET_FILE:tally_driver> TALLY_BUILD=${PROJECT_BINARY_DIR} TALLY_CMAKE=${CMAKE_COMMAND}
      TALLY_MPIEXEC=$<$<BOOL:${MPI_FOUND}>:${MPIEXEC_EXECUTABLE}> TALLY_REQUIRE_ALL=$<BOOL:${TALLY_REQUIRE_ALL}>
      Kokkos_DIR=${Kokkos_DIR} CXX=${CMAKE_CXX_COMPILER} ${tally_mpi_environment})
  set_tests_properties(project.${name} PROPERTIES ENVIRONMENT "${environment}")
endforeach()

# Known to the build so that the linter sees them; others compile them.
add_library(compiled_elsewhere OBJECT EXCLUDE_FROM_ALL every_kernel.cpp consumer/main.cpp)
target_link_libraries(compiled_elsewhere PRIVATE tally::tally)
