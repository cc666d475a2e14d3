/* SPDX-License-Identifier: BSD-2-Clause */

#ifndef REFPRUNE_H
#define REFPRUNE_H

/* Written by cbindgen. To update: BLESS=1 cargo test --test header */

#include <stdbool.h>
#include <stddef.h>

/* This header needs none of LLVM's, but C99 forbids repeating LLVM's typedef. */
#ifdef __has_include
#if __has_include(<llvm-c/Types.h>)
#include <llvm-c/Types.h>
#endif
#endif
#ifndef LLVM_C_TYPES_H
typedef struct LLVMOpaqueModule *LLVMModuleRef;
#endif

/**
 * An `llvm::FunctionPassManager`.
 */
typedef struct OpaqueFunctionPassManager OpaqueFunctionPassManager;

/**
 * An `llvm::ModulePassManager`.
 */
typedef struct OpaqueModulePassManager OpaqueModulePassManager;

typedef struct OpaqueModulePassManager *LLVMModulePassManagerRef;

typedef struct OpaqueFunctionPassManager *LLVMFunctionPassManagerRef;

/**
 * Instructions removed, by rule.
 */
typedef struct PruneStats {
  size_t basicblock;
  size_t diamond;
  size_t fanout;
  size_t fanout_raise;
} PruneStats;

typedef struct PruneStats PRUNESTATS;

typedef struct RefpruneOptions {
  /**
   * "upstream", "classic" or "flow". Null or empty means the process's mode.
   */
  const char *mode;
  /**
   * 1 per block, 2 diamond, 4 fanout, 8 fanout with raise. Other bits are ignored.
   */
  int subpasses;
  /**
   * How many edges one fanout search may walk.
   */
  size_t subgraph_limit;
} RefpruneOptions;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Adds the pass to a module pass manager. See RefpruneOptions for the mask and the limit.
 *
 * # Safety
 * `manager` is null, which does nothing, or comes from the LLVM that this library is linked to.
 */
void LLVMPY_AddRefPrunePass_module(LLVMModulePassManagerRef manager,
                                   int subpasses,
                                   size_t subgraph_limit);

/**
 * Adds the pass to a function pass manager. See RefpruneOptions for the mask and the limit.
 *
 * # Safety
 * `manager` is null, which does nothing, or comes from the LLVM that this library is linked to.
 */
void LLVMPY_AddRefPrunePass_function(LLVMFunctionPassManagerRef manager,
                                     int subpasses,
                                     size_t subgraph_limit);

/**
 * Reports what the process has pruned so far, in `buf` and, if `do_print` is set, on stderr.
 *
 * # Safety
 * `buf` is null, which does nothing, or writable.
 */
void LLVMPY_DumpRefPruneStats(PRUNESTATS *buf, bool do_print);

/**
 * Prunes a module without a pass manager, and reports in `removed` what this call removed.
 * Null `options` mean the process's mode, mask 15 and limit 1000. `removed` may be null.
 * Returns 0, or changes nothing and returns 1 for a null module or 2 for an unknown mode.
 * A lazily loaded module is read in full first; if that fails, the result is 3.
 *
 * # Safety
 * The module is valid IR from the LLVM that this library is linked to, and no other thread uses
 * its context.
 */
int refprune_prune_module(LLVMModuleRef module,
                          const struct RefpruneOptions *options,
                          PRUNESTATS *removed);

/**
 * This library's version, such as "0.1.0". The string lives as long as the library.
 */
const char *refprune_version(void);

/**
 * The process's mode: REFPRUNE_MODE, or the default. The string lives as long as the library.
 */
const char *refprune_mode(void);

/**
 * Whether refprune knows the runtime of the Numba that the process has imported, if it has any.
 * With another Numba, it keeps to what needs no such knowledge.
 */
bool refprune_knows_numba(void);

/**
 * A word of letters, digits and underscores that differs whenever this process may prune
 * differently from another: it names this build's source and the process's settings. Put it in
 * the key of any cache of pruned code. The string lives as long as the library.
 */
const char *refprune_cache_key(void);

/**
 * Starts or stops profiling. While it is on, modules from refprune_profile_module count what they
 * run, and each pruning of a module keeps its reasons for that function. A thread that runs them
 * is sampled, by a timer of its own and SIGURG.
 */
void refprune_profile_switch(bool on);

/**
 * Makes a module count its allocations and refops. It should be the module that this thread
 * pruned last, or a copy of that. Afterwards it can run only in this process.
 *
 * # Safety
 * `module` is null, which does nothing, or valid IR from the LLVM that this library is linked to,
 * and no other thread uses its context.
 */
void refprune_profile_module(LLVMModuleRef module);

/**
 * Starts or stops noting where an MCJIT engine loads the modules from refprune_profile_module.
 * Samples in their own code count only if it was noted.
 *
 * # Safety
 * `engine` is a valid LLVMExecutionEngineRef, which no other thread uses.
 */
void refprune_profile_engine(void *engine, bool on);

/**
 * All that the process has counted, as a JSON list. The string lives until this thread calls again.
 */
const char *refprune_profile_counts(void);

/**
 * All that the process has sampled, as a JSON list. The string lives until this thread calls again.
 */
const char *refprune_profile_samples(void);

/**
 * Whether REFPRUNE_EXPLAIN asks for a report.
 */
bool refprune_explains(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* REFPRUNE_H */
