# What tally's own programs share: the driver, the tests, the examples and the benchmarks.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

# Language level and warnings, without Kokkos.
add_library(tally_flags INTERFACE)
target_compile_features(tally_flags INTERFACE cxx_std_20)
target_include_directories(tally_flags INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(tally_flags INTERFACE -Wall -Wextra $<$<BOOL:${TALLY_WERROR}>:-Werror>
                                             $<$<BOOL:${TALLY_NATIVE}>:-march=native>)

# The library with every optional dependency that was found, each announced by a TALLY_HAVE_* macro.
add_library(tally_full INTERFACE)
target_link_libraries(tally_full INTERFACE tally::tally tally_flags)

macro(tally_optional package macro_name)
  if(${package}_FOUND)
    target_link_libraries(tally_full INTERFACE ${ARGN})
    target_compile_definitions(tally_full INTERFACE ${macro_name})
  elseif(TALLY_REQUIRE_ALL)
    message(FATAL_ERROR "${package} was not found, and TALLY_REQUIRE_ALL is on")
  else()
    message(STATUS "tally: building without ${package}")
  endif()
endmacro()

find_package(KokkosKernels QUIET)
tally_optional(KokkosKernels TALLY_HAVE_KOKKOS_KERNELS Kokkos::kokkoskernels)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
tally_optional(MPI TALLY_HAVE_MPI MPI::MPI_CXX)
find_package(hwy QUIET)
tally_optional(hwy TALLY_HAVE_HIGHWAY hwy::hwy hwy::hwy_contrib)

# Compiles `source` into `target` once for each type, with TALLY_TYPE defined, so that builds stay parallel.
function(tally_sources_per_type target source)
  get_filename_component(stem ${source} NAME_WE)
  foreach(type IN LISTS ARGN)
    string(MAKE_C_IDENTIFIER ${type} suffix)
    set(unit ${CMAKE_CURRENT_BINARY_DIR}/${stem}_${suffix}.cpp)
    file(CONFIGURE OUTPUT ${unit} CONTENT
         "#define TALLY_TYPE ${type}\n#include \"${CMAKE_CURRENT_SOURCE_DIR}/${source}\"  // NOLINT\n")
    target_sources(${target} PRIVATE ${unit})
  endforeach()
endfunction()

# Lets Open MPI start more ranks than there are cores, and as root, as it must in a container.
set(tally_mpi_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
                          PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMP_WAIT_POLICY=passive)

function(tally_add_mpi_test name target)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:${target}> ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 120 ENVIRONMENT "${tally_mpi_environment};OMP_NUM_THREADS=1")
endfunction()
