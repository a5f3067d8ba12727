foreach(table IN ITEMS grid_table.cpp scatter_table.cpp reduce_table.cpp)
  tally_sources_per_type(tally_run ${table} float double std::int32_t std::int64_t)
endforeach()
target_sources(tally_run PRIVATE plan_table.cpp counts.cpp experiment.cpp reference.cpp slice.cpp true_sums.cpp views.cpp)
