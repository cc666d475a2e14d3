cmake_minimum_required(VERSION 3.21)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Cargo.toml include/refprune.h)
file(STRINGS Cargo.toml refprune_version REGEX "^version *=" LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" refprune_version "${refprune_version}")
project(refprune VERSION ${refprune_version} LANGUAGES C CXX
        DESCRIPTION "LLVM pass that removes redundant reference counting from Numba's code")

include(cmake/find-llvm.cmake)
refprune_find_llvm("22;21;20" "" refprune_error)
if(refprune_error)
  message(FATAL_ERROR "${refprune_error}")
endif()
include(GNUInstallDirs)
include(cmake/cargo.cmake)

function(refprune_library target kind exported_as)
  add_library(${target} ${kind} "${refprune_object}")
  add_library(refprune::${exported_as} ALIAS ${target})
  add_dependencies(${target} refprune_object)
  # Linking as C lets a project that has not enabled C++ use us.
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME refprune EXPORT_NAME ${exported_as} LINKER_LANGUAGE C)
  target_include_directories(${target} INTERFACE
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  target_link_libraries(${target} PUBLIC refprune::llvm PRIVATE ${refprune_system_libraries})
endfunction()

refprune_library(refprune_static STATIC static)
refprune_library(refprune_shared SHARED refprune)
set_target_properties(refprune_shared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH_USE_LINK_PATH ON)
# An old glibc's start-up files would add exports of their own.
file(CONFIGURE OUTPUT refprune.map CONTENT "{ global: ${refprune_exports}; local: *; };\n")
target_link_options(refprune_shared PRIVATE LINKER:--no-undefined LINKER:--as-needed
                    "LINKER:--version-script=${PROJECT_BINARY_DIR}/refprune.map")

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
  option(BUILD_TESTING "Build the C harness" ON)
  if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(ffi-tests)
  endif()
endif()
