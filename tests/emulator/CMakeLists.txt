# The emulator redefines the host's launcher, so its tests are a program of their own, which links no other kernels.
add_library(tally_fibers OBJECT fiber.cpp scheduler.cpp)
target_link_libraries(tally_fibers PRIVATE tally_flags)
target_compile_options(tally_fibers PRIVATE -O2)

add_executable(test_emulator ../main.cpp backend_test.cpp compat_test.cpp faults_test.cpp partition_test.cpp rows_test.cpp scatter_test.cpp sort_test.cpp sums_test.cpp)
target_link_libraries(test_emulator PRIVATE tally_fibers tally::tally tally_flags tally_sanitizers GTest::gmock PkgConfig::MPFR)
set_target_properties(test_emulator PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

foreach(lanes IN ITEMS 32 64)
  add_test(NAME emulator.${lanes}_lanes COMMAND test_emulator --gtest_brief=1 --gtest_filter=*/${lanes})
  set_tests_properties(emulator.${lanes}_lanes PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=1;KOKKOS_DISABLE_WARNINGS=1;ASAN_OPTIONS=handle_sigill=1")
endforeach()

if(MPI_FOUND)
  target_sources(test_emulator PRIVATE ranks_test.cpp)
  target_link_libraries(test_emulator PRIVATE MPI::MPI_CXX)
  tally_add_mpi_test(emulator.ranks test_emulator --gtest_brief=1 --gtest_filter=EmulatedRanks.*)
  set_property(TEST emulator.ranks APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=handle_sigill=1:detect_leaks=0) # MPI's own
endif()
