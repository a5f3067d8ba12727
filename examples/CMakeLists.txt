# Each example checks its own result, and needs tally::tally alone.
foreach(name IN ITEMS scatter rows reduce grid assembly deposition sort)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE tally::tally tally_flags)
  target_compile_options(example_${name} PRIVATE $<$<CONFIG:Release>:-O1>) # quick to build; they time nothing
  add_test(NAME example.${name} COMMAND example_${name})
endforeach()

if(MPI_FOUND)
  add_executable(example_ranks ranks.cpp)
  target_link_libraries(example_ranks PRIVATE tally::tally tally_flags MPI::MPI_CXX)
  target_compile_options(example_ranks PRIVATE $<$<CONFIG:Release>:-O1>)
  tally_add_mpi_test(example.ranks example_ranks)
endif()
