/* The header and the libraries keep what was released. The test is that this compiles and links. */
#include <refprune.h>

void (*released_add_module)(LLVMModulePassManagerRef, int, size_t) = LLVMPY_AddRefPrunePass_module;
void (*released_add_function)(LLVMFunctionPassManagerRef, int,
                              size_t) = LLVMPY_AddRefPrunePass_function;
void (*released_dump_stats)(PRUNESTATS *, bool) = LLVMPY_DumpRefPruneStats;
int (*released_prune)(LLVMModuleRef, const RefpruneOptions *, PRUNESTATS *) = refprune_prune_module;
const char *(*released_version)(void) = refprune_version;
const char *(*released_mode)(void) = refprune_mode;
const char *(*released_cache_key)(void) = refprune_cache_key;
bool (*released_knows_numba)(void) = refprune_knows_numba;
void (*released_profile_switch)(bool) = refprune_profile_switch;
void (*released_profile_module)(LLVMModuleRef) = refprune_profile_module;
const char *(*released_profile_counts)(void) = refprune_profile_counts;

struct PruneStats released_stats = {.basicblock = 1, .diamond = 2, .fanout = 3, .fanout_raise = 4};
struct RefpruneOptions released_options = {.mode = "flow", .subpasses = 15, .subgraph_limit = 1000};
