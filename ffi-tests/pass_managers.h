/* C cannot make or run one of LLVM's pass managers, so these do it for the harness. */
#pragma once

#include <llvm-c/Types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each hands `fill` an empty pass manager and `data`, then runs it over the module. */
typedef void Fill(void *manager, const void *data);
void run_module_passes(LLVMModuleRef module, Fill *fill, const void *data);
void run_function_passes(LLVMModuleRef module, Fill *fill, const void *data);

#ifdef __cplusplus
}
#endif
