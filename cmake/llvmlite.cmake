# Swaps refprune in for llvmlite's ffi/custom_passes.cpp. Configure llvmlite with
#
#   -DCMAKE_PROJECT_llvmlite_ffi_INCLUDE=<this file>
#
# The copy in refprune's source builds refprune too; an installed copy uses its installation.

if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/refprune-config.cmake")
  set(refprune_DIR "${CMAKE_CURRENT_LIST_DIR}")
endif()

# Runs at the end of llvmlite's CMakeLists.txt.
function(refprune_swap_into_llvmlite)
  get_target_property(sources llvmlite SOURCES)
  if(NOT custom_passes.cpp IN_LIST sources)
    message(FATAL_ERROR "This llvmlite has no custom_passes.cpp for refprune to replace.")
  endif()
  list(REMOVE_ITEM sources custom_passes.cpp)

  # Our triple keeps our entries in Numba's cache apart, so llvmlite's own moves out of the way.
  set(triple "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/process-triple.cpp")
  list(APPEND sources "${triple}")
  set_property(SOURCE "${triple}" PROPERTY INCLUDE_DIRECTORIES "${CMAKE_CURRENT_SOURCE_DIR}"
               "$<TARGET_PROPERTY:refprune::static,INTERFACE_INCLUDE_DIRECTORIES>")
  set_property(SOURCE targets.cpp APPEND PROPERTY COMPILE_DEFINITIONS
               LLVMPY_GetProcessTriple=LLVMPY_GetStockProcessTriple)

  get_target_property(libraries llvmlite LINK_LIBRARIES)
  if(LLVMLITE_SHARED)
    # Python looks the symbols up through libllvmlite, which itself calls none of them.
    list(PREPEND libraries -Wl,--push-state,--no-as-needed refprune::refprune -Wl,--pop-state)
  else()
    # The bare file, since the target would bring a second, shared LLVM.
    list(PREPEND libraries -Wl,--undefined=LLVMPY_DumpRefPruneStats
         "$<TARGET_FILE:refprune::static>" dl pthread rt util)
    add_dependencies(llvmlite refprune::static)
    # --exclude-libs would hide our exports along with LLVM's.
    get_target_property(flags llvmlite LINK_FLAGS)
    string(REPLACE "-Wl,--exclude-libs,ALL" "" flags "${flags}")
    set_target_properties(llvmlite PROPERTIES LINK_FLAGS "${flags}")
    target_link_options(llvmlite PRIVATE LINKER:--as-needed
      "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/llvmlite.map")
    # GNU ld 2.40 relaxes a `push` from the GOT, which conda-forge's LLVM holds, into a `call`.
    target_link_options(llvmlite PRIVATE LINKER:--no-relax)
  endif()
  set_target_properties(llvmlite PROPERTIES SOURCES "${sources}" LINK_LIBRARIES "${libraries}")
endfunction()

# A deferred call cannot add a directory, so find llvmlite's LLVM ahead of it, the way it does.
include(GNUInstallDirs)
find_package(LLVM REQUIRED CONFIG)
set(LLVM_CONFIG "${LLVM_TOOLS_BINARY_DIR}/llvm-config")
if(refprune_DIR)
  find_package(refprune REQUIRED CONFIG)
else()
  add_subdirectory("${CMAKE_CURRENT_LIST_DIR}/.." refprune EXCLUDE_FROM_ALL)
endif()
cmake_language(DEFER CALL refprune_swap_into_llvmlite)
