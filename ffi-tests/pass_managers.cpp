#include "pass_managers.h"

#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>

using namespace llvm;

static void run(ModulePassManager &passes, LLVMModuleRef module) {
    LoopAnalysisManager loops;
    FunctionAnalysisManager functions;
    CGSCCAnalysisManager components;
    ModuleAnalysisManager modules;
    PassBuilder builder;
    builder.registerFunctionAnalyses(functions);
    builder.registerModuleAnalyses(modules);
    builder.crossRegisterProxies(loops, functions, components, modules);
    passes.run(*unwrap(module), modules);
}

void run_module_passes(LLVMModuleRef module, Fill *fill, const void *data) {
    ModulePassManager passes;
    fill(&passes, data);
    run(passes, module);
}

void run_function_passes(LLVMModuleRef module, Fill *fill, const void *data) {
    FunctionPassManager inner;
    fill(&inner, data);
    ModulePassManager passes;
    passes.addPass(createModuleToFunctionPassAdaptor(std::move(inner)));
    run(passes, module);
}
