/* Calls every export from C. Usage: harness CASE one_of_each.ll
 * Each case is a process of its own, so the counters start at zero. */
#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <pthread.h>
#include <refprune.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pass_managers.h"

/* llvmlite mirrors this layout in ctypes. */
_Static_assert(sizeof(PRUNESTATS) == 4 * sizeof(size_t), "four counters");
_Static_assert(offsetof(PRUNESTATS, basicblock) == 0, "first");
_Static_assert(offsetof(PRUNESTATS, diamond) == sizeof(size_t), "second");
_Static_assert(offsetof(PRUNESTATS, fanout) == 2 * sizeof(size_t), "third");
_Static_assert(offsetof(PRUNESTATS, fanout_raise) == 3 * sizeof(size_t), "fourth");
_Static_assert(sizeof(RefpruneOptions) == 3 * sizeof(size_t), "three fields");
_Static_assert(offsetof(RefpruneOptions, subpasses) == sizeof(size_t), "second");
_Static_assert(offsetof(RefpruneOptions, subgraph_limit) == 2 * sizeof(size_t), "third");

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);                         \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

enum { REFOPS = 12, THREADS = 2, ROUNDS = 500 };
static const PRUNESTATS ALL = {2, 4, 3, 2}, NONE = {0, 0, 0, 0};
static const RefpruneOptions USUAL = {NULL, 15, 1000};
static const char *input;

static bool same(PRUNESTATS a, PRUNESTATS b) { return memcmp(&a, &b, sizeof a) == 0; }

static size_t sum(PRUNESTATS s) { return s.basicblock + s.diamond + s.fanout + s.fanout_raise; }

static PRUNESTATS totals(void) {
    PRUNESTATS stats;
    memset(&stats, 0xff, sizeof stats);
    LLVMPY_DumpRefPruneStats(&stats, false);
    return stats;
}

/* The input, in a context of its own. */
static LLVMModuleRef load(void) {
    LLVMMemoryBufferRef text;
    LLVMModuleRef module;
    char *error;
    CHECK(!LLVMCreateMemoryBufferWithContentsOfFile(input, &text, &error));
    CHECK(!LLVMParseIRInContext(LLVMContextCreate(), text, &module, &error));
    return module;
}

/* Verifies the module, disposes of it, and returns how many refops it had lost. */
static size_t finish(LLVMModuleRef module) {
    CHECK(!LLVMVerifyModule(module, LLVMPrintMessageAction, NULL));
    char *ir = LLVMPrintModuleToString(module);
    size_t left = 0;
    for (const char *at = ir; (at = strstr(at, "call void @NRT_")); at++)
        left++;
    LLVMDisposeMessage(ir);
    LLVMContextDispose(LLVMGetModuleContext(module));
    return REFOPS - left;
}

static void add_to_module_passes(void *manager, const void *data) {
    const RefpruneOptions *options = data;
    LLVMPY_AddRefPrunePass_module(manager, options->subpasses, options->subgraph_limit);
}

static void add_to_function_passes(void *manager, const void *data) {
    const RefpruneOptions *options = data;
    LLVMPY_AddRefPrunePass_function(manager, options->subpasses, options->subgraph_limit);
}

/* Prunes as llvmlite does, and returns how many refops went. */
static size_t by_module_pass(int mask, size_t limit) {
    LLVMModuleRef module = load();
    run_module_passes(module, add_to_module_passes, &(RefpruneOptions){NULL, mask, limit});
    return finish(module);
}

static size_t by_function_pass(void) {
    LLVMModuleRef module = load();
    run_function_passes(module, add_to_function_passes, &USUAL);
    return finish(module);
}

static PRUNESTATS by_prune_module(const RefpruneOptions *options) {
    LLVMModuleRef module = load();
    PRUNESTATS removed = ALL;
    CHECK(refprune_prune_module(module, options, &removed) == 0);
    CHECK(finish(module) == sum(removed));
    return removed;
}

static void module_pass(void) {
    CHECK(same(totals(), NONE));
    CHECK(by_module_pass(15, 1000) == sum(ALL));
    CHECK(same(totals(), ALL));
    by_module_pass(15, 1000);
    CHECK(same(totals(), (PRUNESTATS){4, 8, 6, 4}));
}

static void function_pass(void) {
    CHECK(by_function_pass() == sum(ALL));
    CHECK(same(totals(), ALL));
}

static void masks(void) {
    CHECK(by_module_pass(0, 1000) == 0);
    CHECK(by_module_pass(~15, 1000) == 0);
    CHECK(by_module_pass(1 | 64, 1000) == ALL.basicblock);
    CHECK(by_module_pass(2 | 16, 1000) == ALL.diamond);
    CHECK(same(totals(), (PRUNESTATS){ALL.basicblock, ALL.diamond, 0, 0}));
    CHECK(by_module_pass(-1, 1000) == sum(ALL));
}

static void limit(void) {
    CHECK(by_module_pass(15, 1) == ALL.basicblock + ALL.diamond);
    CHECK(by_module_pass(15, (size_t)-1) == sum(ALL));
}

static void null_pointers(void) {
    LLVMPY_AddRefPrunePass_module(NULL, 15, 1000);
    LLVMPY_AddRefPrunePass_function(NULL, 15, 1000);
    LLVMPY_DumpRefPruneStats(NULL, false);
    CHECK(refprune_prune_module(NULL, NULL, NULL) == 1);
    CHECK(same(totals(), NONE));
    LLVMModuleRef module = load();
    CHECK(refprune_prune_module(module, NULL, NULL) == 0);
    CHECK(finish(module) >= sum(ALL));
}

static void print(void) {
    FILE *captured = tmpfile();
    CHECK(captured && dup2(fileno(captured), STDERR_FILENO) >= 0);
    by_module_pass(15, 1000);
    PRUNESTATS stats = totals();
    LLVMPY_DumpRefPruneStats(&stats, true);
    char text[200] = {0};
    rewind(captured);
    CHECK(fread(text, 1, sizeof text - 1, captured) > 0);
    CHECK(strcmp(text, "refprune stats per-BB 2 diamond 4 fanout 3 fanout+raise 2 \n") == 0);
}

static void *prune_repeatedly(void *unused) {
    for (int round = 0; round < ROUNDS; round++)
        CHECK((round % 2 ? by_module_pass(15, 1000) : by_function_pass()) == sum(ALL));
    return unused;
}

static void threads(void) {
    pthread_t workers[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&workers[i], NULL, prune_repeatedly, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(workers[i], NULL) == 0);
    const size_t n = THREADS * ROUNDS;
    CHECK(same(totals(), (PRUNESTATS){2 * n, 4 * n, 3 * n, 2 * n}));
}

static void prune_module(void) {
    CHECK(same(by_prune_module(NULL), ALL));
    CHECK(same(by_prune_module(&USUAL), ALL));
    CHECK(same(by_prune_module(&(RefpruneOptions){"upstream", 15, 1000}), ALL));
    CHECK(same(by_prune_module(&(RefpruneOptions){" Classic ", 15, 1000}), ALL));
    CHECK(same(by_prune_module(&(RefpruneOptions){"", 15, 1000}), ALL));
    CHECK(sum(by_prune_module(&(RefpruneOptions){"flow", 15, 1000})) == sum(ALL));
    CHECK(same(by_prune_module(&(RefpruneOptions){NULL, 1, 1000}), (PRUNESTATS){2, 0, 0, 0}));
    CHECK(same(by_prune_module(&(RefpruneOptions){NULL, 15, 1}), (PRUNESTATS){2, 4, 0, 0}));
}

static void bad_options(void) {
    LLVMModuleRef module = load();
    CHECK(refprune_prune_module(module, &(RefpruneOptions){"fast", 15, 1000}, NULL) == 2);
    CHECK(refprune_prune_module(module, &(RefpruneOptions){"\xff", 15, 1000}, NULL) == 2);
    CHECK(finish(module) == 0);
}

/* The input, by way of bitcode, with no function's body read yet. */
static LLVMModuleRef load_lazily(bool discard_names) {
    LLVMModuleRef original = load(), module;
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(original);
    finish(original);
    LLVMContextRef context = LLVMContextCreate();
    LLVMContextSetDiscardValueNames(context, discard_names);
    CHECK(!LLVMGetBitcodeModuleInContext2(context, bitcode, &module));
    return module;
}

static void lazy_module(void) {
    LLVMModuleRef module = load_lazily(false);
    PRUNESTATS removed;
    CHECK(refprune_prune_module(module, NULL, &removed) == 0);
    CHECK(same(removed, ALL) && finish(module) == sum(ALL));
}

/* Names that the module already has are enough, and the context's setting survives. */
static void names_kept(void) {
    LLVMModuleRef module = load();
    LLVMContextSetDiscardValueNames(LLVMGetModuleContext(module), true);
    CHECK(refprune_prune_module(module, NULL, NULL) == 0);
    CHECK(LLVMContextShouldDiscardValueNames(LLVMGetModuleContext(module)));
    CHECK(finish(module) == sum(ALL));
}

static void names_lost(void) {
    LLVMModuleRef module = load_lazily(true);
    CHECK(refprune_prune_module(module, NULL, NULL) == 0);
    CHECK(finish(module) >= ALL.basicblock);
}

static void identity(void) {
    const char *version = getenv("EXPECTED_VERSION");
    CHECK(version && strcmp(refprune_version(), version) == 0);
    CHECK(strcmp(refprune_mode(), "classic") == 0);
    const char *key = refprune_cache_key();
    CHECK(strstr(key, "_classic"));
    CHECK(strspn(key, "abcdefghijklmnopqrstuvwxyz0123456789_") == strlen(key));
}

int main(int argc, char **argv) {
#define CASE(name) {#name, name}
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        CASE(module_pass), CASE(function_pass), CASE(masks),   CASE(limit),
        CASE(null_pointers), CASE(print),       CASE(threads), CASE(prune_module),
        CASE(bad_options), CASE(identity),      CASE(lazy_module), CASE(names_kept),
        CASE(names_lost),
    };
    for (size_t i = 0; argc == 3 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            input = argv[2];
            cases[i].run();
            return 0;
        }
    }
    fprintf(stderr, "usage: %s CASE one_of_each.ll\n", argv[0]);
    return 2;
}
