# The library's kernels for every type, operation and strategy, compiled once. A shared module can hold them.
add_library(tally_runtime STATIC)
set_target_properties(tally_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(tally_runtime PRIVATE tally_full) # so that a program's other files can stay clear of nvcc
if(NOT TALLY_BUILD_DRIVER)
  target_compile_definitions(tally_runtime PUBLIC TALLY_RUNTIME_FOR_PYTHON)
endif()

# Compiles these files for these types, as one unit. The linter looks at the first type alone.
function(add_unit files first)
  list(GET files 0 name)
  string(MAKE_C_IDENTIFIER "${name};${first}" name)
  list(TRANSFORM ARGN REPLACE "(.+)" "X(\\1)" OUTPUT_VARIABLE others)
  list(JOIN others " " others)
  list(TRANSFORM files REPLACE "(.+)" "#include \"runtime/\\1.cpp\"  // NOLINT")
  list(JOIN files "\n" includes)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT [[
#ifdef __clang_analyzer__
#define TALLY_EACH_TYPE(X) X(@first@)
#else
#define TALLY_EACH_TYPE(X) X(@first@) @others@
#endif
@includes@
]] @ONLY)
  target_sources(tally_runtime PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
endfunction()

# The longest units come first, so that they start first.
set(floats float double)
set(integers std::int32_t std::int64_t)
if(TALLY_SMALL_UNITS)
  foreach(type IN LISTS floats integers)
    add_unit("scatter_table;exchange_table" ${type})
    add_unit(grid_table ${type})
    add_unit("plan_table;segment_table" ${type})
  endforeach()
  add_unit(sort_table std::uint64_t)
  add_unit(sort_table std::uint32_t std::uint16_t)
  add_unit("counts;gather" std::int64_t)
  add_unit(reduce_table ${floats} ${integers})
  target_sources(tally_runtime PRIVATE plan_set_up.cpp any_sums.cpp)
else()
  set(sums scatter_table plan_table segment_table exchange_table grid_table reduce_table) # these share kernels
  add_unit("${sums}" ${floats})
  add_unit("${sums};counts;gather" ${integers})
  add_unit("sort_table;plan_set_up;any_sums" std::uint64_t std::uint32_t std::uint16_t)
endif()

tally_optimize(tally_runtime -fvect-cost-model=dynamic -fpeel-loops) # the parts of -O3 that kernels need
