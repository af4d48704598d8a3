# The installed package, which may be moved, and its archive.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/hone)
set(generated ${PROJECT_BINARY_DIR}/package)

install(DIRECTORY include/hone TYPE INCLUDE)
if(EXISTS ${PROJECT_BINARY_DIR}/json/nlohmann/json.hpp)
  # The system has none, so the package keeps the one that was fetched.
  install(DIRECTORY ${PROJECT_BINARY_DIR}/json/nlohmann TYPE INCLUDE)
endif()
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
if(HONE_BUILD_EXAMPLES)
  install(TARGETS hone-solve hone-train)
endif()

set(pkg_config_modules hone)
if(HONE_BUILD_COMPILED)
  install(TARGETS hone-compiled EXPORT hone-compiled INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  if(TARGET hone-lapack)
    install(TARGETS hone-lapack EXPORT hone-compiled)
  endif()
  install(EXPORT hone-compiled NAMESPACE hone:: DESTINATION ${package_folder})
  list(APPEND pkg_config_modules hone-compiled hone-c)
endif()

configure_package_config_file(cmake/package/hone-config.cmake.in ${generated}/hone-config.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
# The programs of an earlier release compile with every later one.
write_basic_package_version_file(${generated}/hone-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${generated}/hone-config.cmake ${generated}/hone-config-version.cmake cmake/targets.cmake
  DESTINATION ${package_folder})

file(RELATIVE_PATH include_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(openmp_flags "")
if(HONE_USE_OPENMP AND OpenMP_CXX_FLAGS)
  set(openmp_flags ${OpenMP_CXX_FLAGS})
endif()
foreach(module ${pkg_config_modules})
  configure_file(cmake/package/${module}.pc.in ${generated}/${module}.pc @ONLY)
  install(FILES ${generated}/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  include(CPack)
endif()
