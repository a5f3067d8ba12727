find_package(GTest REQUIRED)

# The library's tests go through the runtime's tables, so they run every row and compile no kernel twice.
add_executable(tally_tests main.cpp)
target_link_libraries(tally_tests PRIVATE tally_run tally_full GTest::gmock)
add_subdirectory(sums)
add_subdirectory(sort)
add_subdirectory(compat)
add_subdirectory(rows)
tally_unity_build(tally_tests 6 3)
target_compile_options(tally_tests PRIVATE $<$<CONFIG:Release>:-O1>)

function(add_library_test name threads filter)
  add_test(NAME library.${name} COMMAND tally_tests --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(library.${name} PROPERTIES ENVIRONMENT
                       "OMP_NUM_THREADS=${threads};OMP_PROC_BIND=false;OMP_WAIT_POLICY=passive;KOKKOS_DISABLE_WARNINGS=1")
endfunction()

# Suites named Large need gigabytes, and are run by hand. A team of one tests no barrier, hence 48 threads.
add_library_test(2_threads 2 -*Large*)
if(Kokkos_ENABLE_OPENMP AND NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_HIP)
  add_library_test(1_thread 1 -*Large*)
  add_library_test(3_threads 3 -*Large*)
  add_library_test(48_threads 48 *Teams*:ExactProperty*:Rows.VeryWide)
endif()

# ASan and UBSan, on unoptimised code, which compiles soonest. A GPU's compiler has neither.
add_library(tally_sanitizers INTERFACE)
target_compile_options(tally_sanitizers INTERFACE -O0)
if(NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_HIP)
  target_compile_options(tally_sanitizers INTERFACE -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(tally_sanitizers INTERFACE -fsanitize=address,undefined)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    # The same checks, in two thirds of the time to compile: a failure is a SIGILL, which ASan can locate.
    target_compile_options(tally_sanitizers INTERFACE -fsanitize-trap=undefined -fno-sanitize-trap=vptr)
  endif()
  add_subdirectory(emulator)
endif()

add_subdirectory(release)
add_subdirectory(front)
add_subdirectory(fuzz)
add_subdirectory(cli)
add_subdirectory(project)
if(TALLY_BUILD_PYTHON)
  add_subdirectory(python)
endif()
