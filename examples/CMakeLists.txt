# Each example is a whole program that checks its own result, and needs tally::tally alone. They share most of their
# kernels, so they are compiled together, each in a namespace: `examples NAME` runs one.
set(names scatter rows reduce grid assembly deposition sort)
set(mpi_names ranks owned)
if(NOT MPI_FOUND)
  set(mpi_names)
endif()

foreach(name IN LISTS names mpi_names)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}.cpp)
  file(STRINGS ${name}.cpp lines REGEX "^#include")
  list(APPEND includes ${lines})
  string(APPEND programs "namespace example_${name} {\n#include \"${name}.cpp\"  // NOLINT\n}\n")
  string(APPEND calls "  if (name == \"${name}\") return example_${name}::main(argc, argv);\n")
endforeach()
list(REMOVE_DUPLICATES includes)
list(JOIN includes "\n" includes)
file(CONFIGURE OUTPUT examples.cpp CONTENT [[
#include <string_view>
@includes@
@programs@
int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const std::string_view name = argc > 1 ? argv[1] : "";
@calls@  return 2;
}
]] @ONLY)

add_executable(examples ${CMAKE_CURRENT_BINARY_DIR}/examples.cpp)
target_include_directories(examples PRIVATE .)
target_link_libraries(examples PRIVATE tally::tally tally_flags $<$<BOOL:${MPI_FOUND}>:MPI::MPI_CXX>)
target_compile_options(examples PRIVATE -O0) # they time nothing
foreach(name IN LISTS names)
  add_test(NAME example.${name} COMMAND examples ${name})
endforeach()
foreach(name IN LISTS mpi_names)
  tally_add_mpi_test(example.${name} examples ${name})
endforeach()
