# The headers and a CMake package that needs Kokkos alone; with the driver, also the programs and the decks.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/tally)

install(DIRECTORY src/tally TYPE INCLUDE)
install(TARGETS tally EXPORT tally)
install(EXPORT tally NAMESPACE tally:: FILE tallyTargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(tallyConfigVersion.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES cmake/tallyConfig.cmake cmake/tallyHighway.cmake ${PROJECT_BINARY_DIR}/tallyConfigVersion.cmake
        DESTINATION ${package_folder})
install(FILES LICENSE TYPE DOC)

if(TALLY_BUILD_DRIVER)
  set_target_properties(tally_driver PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS tally_driver)
  install(DIRECTORY inputs DESTINATION ${CMAKE_INSTALL_DATADIR}/tally)
endif()
