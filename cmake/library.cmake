# The core as an installable C++ library, for find_package(huelex).
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

option(HUELEX_CHECKS "Build the native checks in tests/native" OFF)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/huelex)
if(HUELEX_OPENMP AND OpenMP_CXX_FOUND)
  set(needs_openmp 1)
else()
  set(needs_openmp 0)
endif()
configure_file(cmake/huelexConfig.cmake.in huelexConfig.cmake @ONLY)
write_basic_package_version_file(huelexConfigVersion.cmake COMPATIBILITY SameMinorVersion)

install(TARGETS huelex EXPORT huelex INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY cpp/include/huelex TYPE INCLUDE)
install(EXPORT huelex NAMESPACE huelex:: FILE huelexTargets.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/huelexConfig.cmake
              ${PROJECT_BINARY_DIR}/huelexConfigVersion.cmake DESTINATION ${package_folder})
install(FILES LICENSE NOTICE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/huelex)

if(HUELEX_CHECKS)
  add_subdirectory(tests/native)
endif()
