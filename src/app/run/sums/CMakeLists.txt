target_sources(tally_run PRIVATE bad_indices.cpp counts.cpp experiment.cpp gather_experiment.cpp slice.cpp views.cpp)

# The reference cannot see Kokkos, and so cannot use the library.
add_library(tally_reference OBJECT big_sum.cpp fold.cpp reference.cpp true_sums.cpp)
tally_unity_build(tally_reference 0 0)
target_compile_options(tally_reference PRIVATE -ffp-contract=off $<$<CONFIG:Release>:-O2>)
target_link_libraries(tally_reference PRIVATE tally_front)
target_sources(tally_run PRIVATE $<TARGET_OBJECTS:tally_reference>)
