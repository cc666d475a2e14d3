add_compile_options(-Wall -Wextra -Werror)
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)

add_library(harness OBJECT harness.c pass_managers.cpp released.c)
target_include_directories(harness PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(harness PRIVATE refprune::llvm)
target_compile_options(harness PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)

set(input "${CMAKE_CURRENT_SOURCE_DIR}/one_of_each.ll")
foreach(linkage static shared)
  add_executable(harness_${linkage})
  target_link_libraries(harness_${linkage} PRIVATE harness refprune_${linkage} pthread)
  foreach(case module_pass function_pass masks limit null_pointers print threads
               prune_module bad_options identity lazy_module names_kept names_lost)
    add_test(NAME ${linkage}.${case} COMMAND harness_${linkage} ${case} "${input}")
    set_tests_properties(${linkage}.${case} PROPERTIES
      ENVIRONMENT "REFPRUNE_MODE=classic;EXPECTED_VERSION=${PROJECT_VERSION}"
      FAIL_REGULAR_EXPRESSION "refprune: ")
  endforeach()
  # These are meant to warn.
  set_tests_properties(${linkage}.bad_options ${linkage}.names_lost PROPERTIES
    FAIL_REGULAR_EXPRESSION "failed: ")
  set_tests_properties(${linkage}.names_lost PROPERTIES
    PASS_REGULAR_EXPRESSION "refprune: .*discards value names")
  add_test(NAME ${linkage}.exports COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}"
           "-DLIBRARY=$<TARGET_FILE:refprune_${linkage}>" "-DEXPECTED=${refprune_exports}"
           -P "${CMAKE_CURRENT_SOURCE_DIR}/exports.cmake")
endforeach()

# `left` lists the functions of the input that still hold a refop after `passes`.
function(plugin_test name passes left)
  add_test(NAME opt.${name} COMMAND "${CMAKE_COMMAND}" "-DOPT=${REFPRUNE_LLVM_BINDIR}/opt"
           "-DPLUGIN=$<TARGET_FILE:refprune_shared>" "-DPASSES=${passes}" "-DINPUT=${input}"
           "-DEXPECTED=${left}" -P "${CMAKE_CURRENT_SOURCE_DIR}/plugin.cmake")
  set_tests_properties(opt.${name} PROPERTIES ENVIRONMENT REFPRUNE_MODE=)
endfunction()
plugin_test(alone "refprune" "needed")
plugin_test(function_level "function(refprune)" "needed")
plugin_test(after_O2 "default<O2>,refprune" "needed")
plugin_test(mask "refprune<mode=classic;mask=3>" "fanout fanout_raise needed")
plugin_test(limit "refprune<mode=upstream;limit=1>" "fanout fanout_raise needed")

# Passes if opt's output, given the options that follow, matches `expected`.
function(opt_test name expected)
  add_test(NAME opt.${name} COMMAND "${REFPRUNE_LLVM_BINDIR}/opt" -disable-output
           "-load-pass-plugin=$<TARGET_FILE:refprune_shared>" ${ARGN} "${input}")
  set_tests_properties(opt.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}")
endfunction()
opt_test(unknown_mode "refprune: .*classic" "-passes=refprune<mode=fast>")
set_tests_properties(opt.unknown_mode PROPERTIES
  FAIL_REGULAR_EXPRESSION "unknown mode.*unknown mode")
opt_test(print "@block.*would be removed.*@needed.*refprune: stays" "-passes=print<refprune>")
opt_test(print_options "@needed.*refprune: stays" "-passes=print<refprune\;mode=classic>")
opt_test(print_after "IR Dump After .*@needed" -passes=refprune -print-after=refprune)
opt_test(print_pipeline "^refprune<mask=3>,function.refprune.,verify\n$"
         "-passes=refprune<mask=3>,function(refprune)" -print-pipeline-passes)

# The header is strict C99 on its own, and on either side of LLVM's.
function(header_test name)
  add_test(NAME header.${name} COMMAND "${CMAKE_C_COMPILER}" -std=c99 -pedantic-errors -fsyntax-only
           ${ARGN} -xc "${PROJECT_SOURCE_DIR}/include/refprune.h")
endfunction()
header_test(alone)
header_test(after_llvm "-I${REFPRUNE_LLVM_INCLUDEDIR}" -include llvm-c/Core.h)
header_test(before_llvm "-I${REFPRUNE_LLVM_INCLUDEDIR}"
            -include "${PROJECT_SOURCE_DIR}/include/refprune.h" -include llvm-c/Core.h)
