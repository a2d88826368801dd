# Installing, and the Debian package.

include(CMakePackageConfigHelpers)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/latke)
install(TARGETS latke latke_core latke_comms latke_kernels latke_io EXPORT latke-targets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT latke-targets NAMESPACE latke:: DESTINATION ${config_dir})
install(DIRECTORY core comms kernels io ${LATKE_GENERATED_DIR}/latke/core
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/latke FILES_MATCHING PATTERN *.hpp
  REGEX "(io|gauge)/detail$" EXCLUDE)
install(FILES latke.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/latke)

configure_file(cmake/latke-config.cmake.in latke-config.cmake @ONLY)
write_basic_package_version_file(latke-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/dependencies.cmake ${PROJECT_BINARY_DIR}/latke-config.cmake
  ${PROJECT_BINARY_DIR}/latke-config-version.cmake DESTINATION ${config_dir})

install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
if(LATKE_BUILD_PROGRAMS)
  install(TARGETS latke_command latke-perf)
  set(data_dir ${CMAKE_INSTALL_DATADIR}/latke)
  install(PROGRAMS scripts/plot scripts/scaling DESTINATION ${data_dir}/scripts)
  install(DIRECTORY scripts DESTINATION ${data_dir} FILES_MATCHING PATTERN *.py
    PATTERN __pycache__ EXCLUDE)
  install(FILES perf/results/peers.json DESTINATION ${data_dir}/perf/results)
endif()

# dpkg-shlibdeps names what the programs load. The list names what users of the library build with,
# except for GCC and CMake: Debian 12's are too old.
set(depends libopenmpi-dev openmpi-bin librandom123-dev libdeflate-dev)
if(HDF5_IS_PARALLEL)
  list(APPEND depends libhdf5-openmpi-dev)
else()
  list(APPEND depends libhdf5-dev)
endif()
if(TARGET trilinos_kokkoskernels)
  list(APPEND depends libtrilinos-kokkos-dev libtrilinos-kokkos-kernels-dev libopenblas-dev)
endif()
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3-matplotlib")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_PACKAGE_CONTACT "Latke's developers")
set(CPACK_PACKAGE_DESCRIPTION
  "The library and the programs latke and latke-perf, for the ${LATKE_FOUND_BACKEND} back end.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
include(CPack)
