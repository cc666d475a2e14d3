# Builds the crate and reduces its archive to one object, `refprune_object`, in which only our
# exports are global. Both libraries are made from it, so neither can clash with a host's own
# Rust runtime or C++ templates.

find_program(REFPRUNE_CARGO cargo PATHS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin")
if(NOT REFPRUNE_CARGO)
  message(FATAL_ERROR "refprune needs Rust, and there is no cargo on the PATH.")
endif()

set(target_dir "$ENV{CARGO_TARGET_DIR}")
if(target_dir STREQUAL "")
  set(target_dir cargo)
endif()
get_filename_component(target_dir "${target_dir}" ABSOLUTE BASE_DIR "${PROJECT_BINARY_DIR}")
set(REFPRUNE_CARGO_TARGET_DIR "${target_dir}" CACHE PATH "Where cargo builds")
mark_as_advanced(REFPRUNE_CARGO REFPRUNE_CARGO_TARGET_DIR)
set(archive "${REFPRUNE_CARGO_TARGET_DIR}/release/librefprune.a")

# objcopy cannot make a GNU unique symbol local.
set(shim_flags "${CMAKE_CXX_FLAGS}")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  string(APPEND shim_flags " -fno-gnu-unique")
endif()

# Always run: cargo knows what is stale.
add_custom_target(refprune_cargo
  COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS "LLVM_CONFIG=${REFPRUNE_LLVM_CONFIG}"
          "CXX=${CMAKE_CXX_COMPILER}" "CXXFLAGS=${shim_flags}"
          "${REFPRUNE_CARGO}" rustc --lib --crate-type staticlib --release --locked
          --target-dir "${REFPRUNE_CARGO_TARGET_DIR}"
  BYPRODUCTS "${archive}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" USES_TERMINAL VERBATIM)

# The exports are the header's functions and the plugin's entry point.
file(READ "${PROJECT_SOURCE_DIR}/include/refprune.h" header)
string(REGEX MATCHALL "(LLVMPY|refprune)_[A-Za-z0-9_]+\\(" refprune_exports "${header}")
list(TRANSFORM refprune_exports REPLACE "\\($" "")
list(APPEND refprune_exports llvmGetPassPluginInfo)
list(REMOVE_DUPLICATES refprune_exports)
list(TRANSFORM refprune_exports PREPEND --undefined= OUTPUT_VARIABLE roots)
list(TRANSFORM refprune_exports PREPEND --keep-global-symbol= OUTPUT_VARIABLE globals)
list(TRANSFORM refprune_exports PREPEND --keep-symbol= OUTPUT_VARIABLE kept)

set(refprune_object "${PROJECT_BINARY_DIR}/refprune.o")
add_custom_command(OUTPUT "${refprune_object}"
  # lld learns the architecture only from an object file.
  COMMAND "${CMAKE_C_COMPILER}" -c -xc /dev/null -o empty.o
  COMMAND "${CMAKE_LINKER}" -r --gc-sections --strip-debug ${roots} empty.o "${archive}" -o merged.o
  # The entry point is weak, so that a host with its own can link the static library.
  COMMAND "${CMAKE_OBJCOPY}" ${globals} --weaken-symbol=llvmGetPassPluginInfo
          --remove-section=.llvmbc --remove-section=.llvmcmd
          # Section groups must go, or the host's copy of a template would displace our local one.
          --remove-section=.group
          # Drops the C functions that only discarded code called; some are newer than glibc.
          --wildcard "--strip-unneeded-symbol=[a-z]*" ${kept} merged.o "${refprune_object}"
  DEPENDS "${archive}" "${CMAKE_CURRENT_LIST_FILE}" BYPRODUCTS empty.o merged.o VERBATIM)
add_custom_target(refprune_object DEPENDS "${refprune_object}")
add_dependencies(refprune_object refprune_cargo)

# What the shim and Rust's standard library need.
set(refprune_system_libraries stdc++ m dl pthread rt util)
