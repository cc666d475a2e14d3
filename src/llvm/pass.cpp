// LLVM's C API cannot add a pass to a pass manager.
#include "pass.h"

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

} // namespace refprune
