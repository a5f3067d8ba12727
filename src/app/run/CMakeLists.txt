# The stage that needs Kokkos.
add_library(tally_run STATIC allocations.cpp checksum.cpp device.cpp engine.cpp host_threads.cpp launcher.cpp machine.cpp
                             trial.cpp)
if(MPI_FOUND)
  target_sources(tally_run PRIVATE world_mpi.cpp)
else()
  target_sources(tally_run PRIVATE world_alone.cpp)
endif()
target_link_libraries(tally_run PUBLIC tally_front tally_runtime PRIVATE tally_full) # so that the other stages stay clear of nvcc
if(Kokkos_ENABLE_CUDA)
  target_compile_definitions(tally_run PUBLIC FMT_USE_CONSTEXPR=1) # fmt 9 turns it off for nvcc, but relies on it
endif()
target_compile_definitions(tally_run PRIVATE TALLY_COMPILER="${CMAKE_CXX_COMPILER_ID}-${CMAKE_CXX_COMPILER_VERSION}")

add_subdirectory(sums)
add_subdirectory(sort)
add_subdirectory(owned)

tally_unity_build(tally_run 0 7)
target_compile_options(tally_run PRIVATE $<$<CONFIG:Release>:-O2>)
tally_optimize(tally_run)
