# tally-plot finds its package relative to itself, in the build folder and once installed.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_DATADIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR} OUTPUT_VARIABLE data_folder)
set(package_folder ${data_folder}/tally)
configure_file(tally-plot.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tally-plot @ONLY USE_SOURCE_PERMISSIONS)
file(GLOB modules CONFIGURE_DEPENDS tally_plot/*.py)
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  configure_file(${module} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${package_folder}/tally_plot/${name} COPYONLY)
endforeach()

if(TALLY_INSTALL)
  install(PROGRAMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tally-plot TYPE BIN)
  install(FILES ${modules} DESTINATION ${CMAKE_INSTALL_DATADIR}/tally/tally_plot)
endif()
