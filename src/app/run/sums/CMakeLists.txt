target_sources(tally_run PRIVATE counts.cpp experiment.cpp slice.cpp views.cpp)

# The reference cannot see Kokkos, and so cannot use the library.
add_library(tally_reference OBJECT reference.cpp true_sums.cpp)
target_link_libraries(tally_reference PRIVATE tally_front)
target_sources(tally_run PRIVATE $<TARGET_OBJECTS:tally_reference>)
