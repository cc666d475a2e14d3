// What LLVM's C API lacks for running a pass: adding it to a pass manager, and readying a module.
#include "pass.h"

#include "llvm-c/Core.h"
#include "llvm/Support/Error.h"

using namespace llvm;

namespace refprune {

PreservedAnalyses RefPrunePass::run(Module &module, ModuleAnalysisManager &) {
  Changed changed = job.on_module(wrap(&module), &job.options);
  return changed == Changed::Nothing ? PreservedAnalyses::all() : PreservedAnalyses::none();
}

PreservedAnalyses RefPrunePass::run(Function &function, FunctionAnalysisManager &) {
  Changed changed = job.on_function(wrap(&function), &job.options);
  if (changed == Changed::Nothing)
    return PreservedAnalyses::all();
  PreservedAnalyses preserved;
  if (changed == Changed::Instructions)
    preserved.preserveSet<CFGAnalyses>();
  return preserved;
}

extern "C" void shim_add_to_module(ModulePassManager *manager, const Job *job) {
  manager->addPass(RefPrunePass(*job));
}

extern "C" void shim_add_to_function(FunctionPassManager *manager, const Job *job) {
  manager->addPass(RefPrunePass(*job));
}

// An empty manager simplifies nothing, so nothing needs to come before it.
extern "C" void shim_put_first(FunctionPassManager *manager, const Job *job) {
  if (manager->isEmpty())
    return;
  FunctionPassManager all;
  all.addPass(RefPrunePass(*job));
  all.addPass(std::move(*manager));
  *manager = std::move(all);
}

extern "C" char *shim_materialize(Module *module) {
  Error error = module->materializeAll();
  return error ? LLVMCreateMessage(toString(std::move(error)).c_str()) : nullptr;
}

extern "C" bool shim_has_named_argument(const Module *module) {
  return any_of(*module, [](const Function &function) {
    return any_of(function.args(), [](const Argument &argument) { return argument.hasName(); });
  });
}

} // namespace refprune
