# The peers are CUB on CUDA, and vqsort and IPS4o on a host.
if(Kokkos_ENABLE_CUDA)
  add_executable(sort_benchmark main.cpp tally_contender.cpp cub_peers.cpp)
else()
  find_path(IPS4O_INCLUDE_DIR ips4o.hpp)
  if(Kokkos_ENABLE_HIP OR NOT Kokkos_ENABLE_OPENMP OR NOT hwy_FOUND OR NOT IPS4O_INCLUDE_DIR)
    message(STATUS "tally: no sort_benchmark; it needs CUDA, or else OpenMP, Highway and IPS4o")
    return()
  endif()
  add_executable(sort_benchmark main.cpp tally_contender.cpp host_peers.cpp)
  target_include_directories(sort_benchmark SYSTEM PRIVATE ${IPS4O_INCLUDE_DIR})
  target_link_libraries(sort_benchmark PRIVATE atomic) # IPS4o's 16-byte atomics
endif()
target_link_libraries(sort_benchmark PRIVATE tally_full)
