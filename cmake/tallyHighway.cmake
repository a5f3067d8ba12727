# Host sorts use Highway's vqsort where the project that is being configured can find it. Nothing of it is exported, so
# an installed tally still needs Kokkos alone. CMAKE_DISABLE_FIND_PACKAGE_hwy=ON does without it.
macro(tally_use_highway target)
  find_package(hwy 1.0 QUIET)
  if(hwy_FOUND AND TARGET hwy::hwy_contrib)
    target_link_libraries(${target} INTERFACE $<BUILD_INTERFACE:hwy::hwy_contrib> $<BUILD_INTERFACE:hwy::hwy>)
    target_compile_definitions(${target} INTERFACE $<BUILD_INTERFACE:TALLY_HAVE_HIGHWAY>)
  endif()
endmacro()
