include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gramian)

install(TARGETS gramian gramian_core gramian_files gramian_tables
  EXPORT gramianTargets ARCHIVE COMPONENT library)
install(DIRECTORY include/gramian TYPE INCLUDE COMPONENT library)
install(EXPORT gramianTargets NAMESPACE gramian:: DESTINATION ${package_folder} COMPONENT library)

write_basic_package_version_file(gramianConfigVersion.cmake COMPATIBILITY SameMinorVersion)
if(NOT GRAMIAN_BUNDLE STREQUAL NONE)
  set(bundle_prefix "[[${GRAMIAN_BUNDLE_DIR}]]")
endif()
configure_file(cmake/gramianConfig.cmake gramianConfig.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/gramianConfig.cmake ${PROJECT_BINARY_DIR}/gramianConfigVersion.cmake
  DESTINATION ${package_folder} COMPONENT library)
install(FILES LICENSE TYPE DOC COMPONENT library)
