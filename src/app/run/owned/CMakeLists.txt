target_sources(tally_run PRIVATE experiment.cpp gather.cpp parts.cpp scatter.cpp sort.cpp stretch.cpp)
