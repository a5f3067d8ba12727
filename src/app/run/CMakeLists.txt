# The stage that needs Kokkos.
add_library(tally_run STATIC allocations.cpp checksum.cpp device.cpp engine.cpp host_threads.cpp machine.cpp trial.cpp)
if(MPI_FOUND)
  target_sources(tally_run PRIVATE world_mpi.cpp)
else()
  target_sources(tally_run PRIVATE world_alone.cpp)
endif()
target_link_libraries(tally_run PUBLIC tally_front PRIVATE tally_full) # so that the other stages stay clear of nvcc
if(Kokkos_ENABLE_CUDA)
  target_compile_definitions(tally_run PRIVATE FMT_USE_CONSTEXPR=1) # fmt 9 turns it off for nvcc, but relies on it
endif()
target_compile_definitions(tally_run PRIVATE TALLY_VERSION="${PROJECT_VERSION}"
                                             TALLY_COMPILER="${CMAKE_CXX_COMPILER_ID}-${CMAKE_CXX_COMPILER_VERSION}")

add_subdirectory(sums)
add_subdirectory(sort)

# Kokkos's headers take most of the time to compile the small files, so those are compiled together. The
# tables hold the kernels, and stay apart.
get_target_property(sources tally_run SOURCES)
list(FILTER sources INCLUDE REGEX table)
set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(tally_run PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT Kokkos_ENABLE_CUDA)
  # The same speed as -O3 in these kernels, in half the time to compile.
  target_compile_options(tally_run PRIVATE "$<$<CONFIG:Release>:-O2;-fvect-cost-model=dynamic;-fpeel-loops>")
endif()
