target_sources(tally_run PRIVATE experiment.cpp verify.cpp)
