foreach(table IN ITEMS grid_table.cpp scatter_table.cpp reduce_table.cpp)
  tally_sources_per_type(tally_run ${table} float double std::int32_t std::int64_t)
endforeach()
target_sources(tally_run PRIVATE plan_table.cpp counts.cpp experiment.cpp slice.cpp views.cpp)

# The reference cannot see Kokkos, and so cannot use the library.
add_library(tally_reference OBJECT reference.cpp true_sums.cpp)
target_link_libraries(tally_reference PRIVATE tally_front)
target_sources(tally_run PRIVATE $<TARGET_OBJECTS:tally_reference>)
