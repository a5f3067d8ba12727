# What was written against release 1.0 keeps working. The program reads Views from the host, so it needs a host build.
if(NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_HIP)
  add_executable(test_release ../main.cpp calls_test.cpp)
  target_link_libraries(test_release PRIVATE tally_full tally_sanitizers GTest::gtest)
  set_target_properties(test_release PROPERTIES UNITY_BUILD ON)
  add_test(NAME release.calls COMMAND test_release --gtest_brief=1)
  set_tests_properties(release.calls PROPERTIES ENVIRONMENT
                       "OMP_NUM_THREADS=3;OMP_PROC_BIND=false;OMP_WAIT_POLICY=passive;KOKKOS_DISABLE_WARNINGS=1")
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME release.files COMMAND Python3::Interpreter -B -m pytest -q -p no:cacheprovider
                                    ${CMAKE_CURRENT_SOURCE_DIR}/test_files.py)
set_tests_properties(release.files PROPERTIES ENVIRONMENT "TALLY=$<TARGET_FILE:tally_driver>;${tally_mpi_environment}")
