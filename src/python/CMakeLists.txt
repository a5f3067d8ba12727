# The Python package. In the build tree it stands in python/, with links to its sources.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

# Sets `variable` to the folder of a Python package, or to nothing, without importing it.
function(find_python_package variable name)
  execute_process(COMMAND ${Python_EXECUTABLE} -c
                          "import importlib.util as u; print(*u.find_spec('${name}').submodule_search_locations)"
                  OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${variable} ${folder} PARENT_SCOPE)
endfunction()

find_python_package(nanobind_folder nanobind)
find_package(nanobind CONFIG REQUIRED HINTS ${nanobind_folder}/cmake) # asking for 2.5 would refuse version 3
find_python_package(jaxlib_folder jaxlib)
if(NOT jaxlib_folder AND TALLY_REQUIRE_ALL)
  message(FATAL_ERROR "jaxlib was not found, and TALLY_REQUIRE_ALL is on")
elseif(NOT jaxlib_folder)
  message(STATUS "tally: building without jaxlib, so without tally.jax")
endif()

set(package ${PROJECT_BINARY_DIR}/python/tally)
file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tally tally/*)
foreach(file IN LISTS files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tally/${file} ${package}/${file} SYMBOLIC)
endforeach()

add_custom_target(tally_python)
function(add_extension name runtime)
  nanobind_add_module(${name} NB_STATIC NOMINSIZE NB_SUPPRESS_WARNINGS bindings/module.cpp
                      bindings/session.cpp bindings/sums.cpp bindings/plans.cpp bindings/sorts.cpp bindings/distributed.cpp)
  if(jaxlib_folder)
    target_sources(${name} PRIVATE bindings/xla.cpp)
    target_include_directories(${name} SYSTEM PRIVATE ${jaxlib_folder}/include)
    target_compile_definitions(${name} PRIVATE TALLY_HAVE_XLA)
  endif()
  target_link_libraries(${name} PRIVATE ${runtime} tally::tally tally_flags)
  target_link_options(${name} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/bindings/exports.map)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH_USE_LINK_PATH ON)
  tally_unity_build(${name} 0 0)
  add_dependencies(tally_python ${name})
  if(SKBUILD)
    install(TARGETS ${name} LIBRARY DESTINATION tally)
  endif()
endfunction()

if(Kokkos_ENABLE_CUDA OR Kokkos_ENABLE_HIP)
  add_extension(_gpu tally_runtime)
  target_compile_definitions(_gpu PRIVATE TALLY_PYTHON_ON_GPU)

  # CPU arrays need the runtime a second time, for the host's execution space.
  get_target_property(sources tally_runtime SOURCES)
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/src/runtime/ REGEX "^[^/]")
  add_library(tally_host_runtime STATIC ${sources})
  set_target_properties(tally_host_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_definitions(tally_host_runtime PUBLIC TALLY_RUNTIME_ON_HOST TALLY_RUNTIME_FOR_PYTHON)
  target_link_libraries(tally_host_runtime PRIVATE tally_full)
  add_extension(_host tally_host_runtime)
else()
  add_extension(_host tally_runtime)
endif()
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # not ours to lint
