/* Prunes a file of LLVM IR: the result goes to stdout, the statistics to stderr. */
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <refprune.h>
#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s FILE.ll\n", argv[0]);
        return 2;
    }
    LLVMContextRef context = LLVMContextCreate();
    LLVMMemoryBufferRef text;
    LLVMModuleRef module;
    char *error;
    if (LLVMCreateMemoryBufferWithContentsOfFile(argv[1], &text, &error) ||
        LLVMParseIRInContext(context, text, &module, &error)) {
        fprintf(stderr, "%s: %s\n", argv[1], error);
        return 1;
    }

    PRUNESTATS removed;
    if (refprune_prune_module(module, NULL, &removed) != 0)
        return 1;
    fprintf(stderr, "refprune %s removed %zu refops\n", refprune_version(),
            removed.basicblock + removed.diamond + removed.fanout + removed.fanout_raise);

    char *ir = LLVMPrintModuleToString(module);
    fputs(ir, stdout);
    LLVMDisposeMessage(ir);
    LLVMContextDispose(context);
    return 0;
}
