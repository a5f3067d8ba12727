# What tally's own programs share: the driver, the tests, the examples and the benchmarks.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

# Language level and warnings, without Kokkos.
add_library(tally_flags INTERFACE)
target_compile_features(tally_flags INTERFACE cxx_std_20)
target_include_directories(tally_flags INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(tally_flags INTERFACE -Wall -Wextra $<$<BOOL:${TALLY_WERROR}>:-Werror>
                                             $<$<BOOL:${TALLY_NATIVE}>:-march=native>)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT Kokkos_ENABLE_CUDA)
  target_compile_options(tally_flags INTERFACE --param=ggc-min-heapsize=524288) # no garbage collection below 512 MiB
endif()

# The library with every optional dependency that was found, each announced by a TALLY_HAVE_* macro.
add_library(tally_full INTERFACE)
target_link_libraries(tally_full INTERFACE tally::tally tally_flags)

macro(tally_optional package macro_name)
  if(${package}_FOUND)
    target_link_libraries(tally_full INTERFACE ${ARGN})
    target_compile_definitions(tally_full INTERFACE ${macro_name})
  elseif(TALLY_REQUIRE_ALL)
    message(FATAL_ERROR "${package} was not found, and TALLY_REQUIRE_ALL is on")
  else()
    message(STATUS "tally: building without ${package}")
  endif()
endmacro()

find_package(KokkosKernels QUIET)
tally_optional(KokkosKernels TALLY_HAVE_KOKKOS_KERNELS Kokkos::kokkoskernels)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
tally_optional(MPI TALLY_HAVE_MPI MPI::MPI_CXX)
tally_optional(hwy TALLY_HAVE_HIGHWAY) # tally::tally links it

# Files that are compiled together share their headers and their template instances, which halves the work. Apart,
# they keep more cores busy, which is what shortens a build for a GPU.
if(Kokkos_ENABLE_CUDA OR Kokkos_ENABLE_HIP)
  set(for_a_gpu ON)
endif()
option(TALLY_SMALL_UNITS "Compile in many small units, for a machine with many cores" ${for_a_gpu})

# Compiles a target's files `together` at a time, or `apart` at a time with TALLY_SMALL_UNITS. 0 means all.
function(tally_unity_build target together apart)
  if(TALLY_SMALL_UNITS)
    set(together ${apart})
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${together})
endfunction()

# Optimises a target at -O2 and the given g++ flags, less the passes that cost a seventh of the time to compile and leave
# tally's loops no faster.
function(tally_optimize target)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT Kokkos_ENABLE_CUDA)
    set(passes gcse rerun-cse-after-loop cse-follow-jumps inline-functions partial-inlining crossjumping
               tree-tail-merge reorder-blocks-and-partition devirtualize-speculatively)
    if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
      list(APPEND passes schedule-insns2) # the processor reorders anyway
    endif()
    list(TRANSFORM passes PREPEND -fno-)
    set(flags -O2 ${passes} ${ARGN})
    target_compile_options(${target} PRIVATE "$<$<CONFIG:Release>:${flags}>")
  endif()
endfunction()

# Lets Open MPI start more ranks than there are cores, and as root, as it must in a container.
set(tally_mpi_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
                          PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMP_WAIT_POLICY=passive)

function(tally_add_mpi_test name target)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:${target}> ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 120 ENVIRONMENT "${tally_mpi_environment};OMP_NUM_THREADS=1")
endfunction()
