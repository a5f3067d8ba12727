cmake_minimum_required(VERSION 3.24...3.25)
project(consumer LANGUAGES CXX)

if(TALLY_SOURCE)
  add_subdirectory(${TALLY_SOURCE} tally)
else()
  find_package(tally 1.0 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE tally::tally)
