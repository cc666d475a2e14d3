// Lets a pass pipeline name the pass. Rust decides what a name means.
#include "pass.h"

#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace refprune {

using Parse = bool (*)(const char *name, size_t length, Job *job);

template <class Manager> static void teach(PassBuilder &builder, Parse parse) {
  builder.registerPipelineParsingCallback(
      [parse](StringRef name, Manager &manager, ArrayRef<PassBuilder::PipelineElement> inner) {
        Job job;
        if (!inner.empty() || !parse(name.data(), name.size(), &job))
          return false;
        if (!job.on_function && std::is_same_v<Manager, FunctionPassManager>)
          return false;
        manager.addPass(RefPrunePass(job));
        return true;
      });
}

extern "C" void shim_register(PassBuilder *builder, Parse parse) {
  teach<ModulePassManager>(*builder, parse);
  teach<FunctionPassManager>(*builder, parse);
}

} // namespace refprune
