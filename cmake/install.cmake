# What `cmake --install` and `cpack` deliver.
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/refprune")
install(TARGETS refprune_shared refprune_static EXPORT refprune-targets)
install(EXPORT refprune-targets NAMESPACE refprune:: DESTINATION "${package_dir}")
install(FILES include/refprune.h TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

configure_file(cmake/refprune-config.cmake.in refprune-config.cmake @ONLY)
write_basic_package_version_file(refprune-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/refprune-config.cmake"
              "${PROJECT_BINARY_DIR}/refprune-config-version.cmake"
              cmake/find-llvm.cmake cmake/llvmlite.cmake cmake/llvmlite.map
              cmake/process-triple.cpp
        DESTINATION "${package_dir}")

# Our own paths are relative to the .pc file, so that the prefix can move.
file(RELATIVE_PATH pc_includedir
     "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(JOIN refprune_system_libraries " -l" pc_system_libraries)
configure_file(cmake/refprune.pc.in refprune.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/refprune.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

set(CPACK_GENERATOR TGZ)
set(CPACK_SYSTEM_NAME "llvm${REFPRUNE_LLVM_MAJOR}-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/[.]git/" "/[.]venv/" "_cache/" "/__pycache__/"
    "^${PROJECT_SOURCE_DIR}/(build|dist|target)/" "^${PROJECT_BINARY_DIR}/")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
