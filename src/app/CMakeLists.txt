find_package(CLI11 REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxHash REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
pkg_check_modules(Unpacking REQUIRED IMPORTED_TARGET GLOBAL zlib libzip)

# Every stage that needs no Kokkos.
file(GLOB front_sources CONFIGURE_DEPENDS common/*.cpp deck/*.cpp data/*.cpp report/*.cpp)
add_library(tally_front STATIC ${front_sources})
target_link_libraries(
  tally_front
  PUBLIC tally_flags fmt::fmt PkgConfig::xxHash Threads::Threads
  PRIVATE FastFloat::fast_float PkgConfig::Unpacking nlohmann_json::nlohmann_json
          $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>) # 0.7 has no namespace
# Generated data must have the same bits everywhere: no fused multiply-add, and sqrt as an instruction.
target_compile_options(tally_front PRIVATE -ffp-contract=off -fno-math-errno)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  target_compile_options(tally_front PUBLIC -Wno-restrict) # g++ 12 sees an overlap in "text" + std::string
endif()

add_subdirectory(run)

# hipcc compiles every file for the GPU too, where host functions do not link.
if(Kokkos_ENABLE_HIP AND CMAKE_CXX_COMPILER MATCHES "hipcc$")
  target_compile_options(tally_front PRIVATE --offload-host-only)
  target_compile_options(tally_reference PRIVATE --offload-host-only)
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(tally_driver ${cli_sources})
set_target_properties(tally_driver PROPERTIES OUTPUT_NAME tally)
target_link_libraries(tally_driver PRIVATE tally_run CLI11::CLI11)

# Headers take most of the time to compile these small files, and only the readers and generators have loops that matter.
file(GLOB data_sources CONFIGURE_DEPENDS data/*.cpp common/types.cpp)
list(FILTER data_sources EXCLUDE REGEX "/(file_cache|header|list|open|spatter|typing|unpack)[.]cpp$")
set_source_files_properties(${front_sources} PROPERTIES UNITY_GROUP text)
set_source_files_properties(${data_sources} PROPERTIES UNITY_GROUP data)
set_target_properties(tally_front PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_compile_options(tally_front PRIVATE $<$<CONFIG:Release>:-O2>)
tally_optimize(tally_front)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/tally_front.dir/Unity/unity_text_cxx.cxx
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
tally_unity_build(tally_driver 0 0)
target_compile_options(tally_driver PRIVATE $<$<CONFIG:Release>:-O0>)

add_subdirectory(../plot plot)
