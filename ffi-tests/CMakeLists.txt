add_compile_options(-Wall -Wextra -Werror)
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)

add_library(harness OBJECT harness.c pass_managers.cpp)
target_include_directories(harness PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(harness PRIVATE refprune::llvm)
target_compile_options(harness PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)

set(input "${CMAKE_CURRENT_SOURCE_DIR}/one_of_each.ll")
foreach(linkage static shared)
  add_executable(harness_${linkage})
  target_link_libraries(harness_${linkage} PRIVATE harness refprune_${linkage} pthread)
  foreach(case module_pass function_pass masks limit null_pointers print threads
               prune_module bad_options identity)
    add_test(NAME ${linkage}.${case} COMMAND harness_${linkage} ${case} "${input}")
    set_tests_properties(${linkage}.${case} PROPERTIES
      ENVIRONMENT "REFPRUNE_MODE=classic;EXPECTED_VERSION=${PROJECT_VERSION}"
      FAIL_REGULAR_EXPRESSION "refprune: ")
  endforeach()
  # The one case that is meant to warn.
  set_tests_properties(${linkage}.bad_options PROPERTIES FAIL_REGULAR_EXPRESSION "failed: ")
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

add_test(NAME opt.unknown_mode COMMAND "${REFPRUNE_LLVM_BINDIR}/opt" -disable-output
         "-load-pass-plugin=$<TARGET_FILE:refprune_shared>" "-passes=refprune<mode=fast>" "${input}")
set_tests_properties(opt.unknown_mode PROPERTIES PASS_REGULAR_EXPRESSION "refprune: .*classic")

add_test(NAME opt.print COMMAND "${REFPRUNE_LLVM_BINDIR}/opt" -disable-output
         "-load-pass-plugin=$<TARGET_FILE:refprune_shared>" "-passes=print<refprune>" "${input}")
set_tests_properties(opt.print PROPERTIES
  PASS_REGULAR_EXPRESSION "@block.*would be removed.*@needed.*refprune: stays")
