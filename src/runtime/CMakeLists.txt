# The library's kernels for every type, operation and strategy, compiled once. A shared module can hold them.
add_library(tally_runtime STATIC)
set_target_properties(tally_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(tally_runtime PRIVATE tally_full) # so that a program's other files can stay clear of nvcc

# Compiles a table for these types, as one unit. The linter looks at the first type alone.
function(add_unit table first)
  string(MAKE_C_IDENTIFIER "${table};${first}" name)
  list(TRANSFORM ARGN REPLACE "(.+)" "X(\\1)" OUTPUT_VARIABLE others)
  list(JOIN others " " others)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT [[
#ifdef __clang_analyzer__
#define TALLY_EACH_TYPE(X) X(@first@)
#else
#define TALLY_EACH_TYPE(X) X(@first@) @others@
#endif
#include "runtime/@table@.cpp"  // NOLINT
]] @ONLY)
  target_sources(tally_runtime PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
endfunction()

function(add_table table)
  if(TALLY_SMALL_UNITS)
    foreach(type IN LISTS ARGN)
      add_unit(${table} ${type})
    endforeach()
  else()
    add_unit(${table} ${ARGN})
  endif()
endfunction()

set(summable float double std::int32_t std::int64_t)
add_table(scatter_table ${summable})
add_table(grid_table ${summable})
add_table(plan_table ${summable})
add_table(sort_table std::uint64_t std::uint32_t)
add_unit(reduce_table ${summable})

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT Kokkos_ENABLE_CUDA)
  # The same speed as -O3 in these kernels, in half the time to compile.
  set(flags -O2 -fvect-cost-model=dynamic -fpeel-loops)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    list(APPEND flags -fno-schedule-insns2) # a fifth of the time, for an order that the processor changes anyway
  endif()
  target_compile_options(tally_runtime PRIVATE "$<$<CONFIG:Release>:${flags}>")
endif()
