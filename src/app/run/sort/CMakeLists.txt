target_sources(tally_run PRIVATE experiment.cpp verify.cpp)
tally_sources_per_type(tally_run table.cpp std::uint32_t std::uint64_t)
