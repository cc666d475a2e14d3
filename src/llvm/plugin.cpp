// Lets a pass pipeline name the pass. Rust decides what a name means.
#include "pass.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace refprune {

using Parse = bool (*)(const char *name, size_t length, Job *job);
// LLVM offers one name to several callbacks, and `parse` complains each time that it fails.
using Refused = std::shared_ptr<StringSet<>>;

template <class Manager> static void teach(PassBuilder &builder, Parse parse, Refused refused) {
  builder.registerPipelineParsingCallback(
      [=](StringRef name, Manager &manager, ArrayRef<PassBuilder::PipelineElement> inner) {
        Job job;
        if (!inner.empty() || refused->contains(name))
          return false;
        if (!parse(name.data(), name.size(), &job)) {
          refused->insert(name);
          return false;
        }
        if (!job.on_function && std::is_same_v<Manager, FunctionPassManager>)
          return false;
        manager.addPass(RefPrunePass(job, name));
        return true;
      });
}

extern "C" void shim_register(PassBuilder *builder, Parse parse) {
  if (auto *callbacks = builder->getPassInstrumentationCallbacks())
    callbacks->addClassToPassName(RefPrunePass::name(), "refprune");
  auto refused = std::make_shared<StringSet<>>();
  teach<ModulePassManager>(*builder, parse, refused);
  teach<FunctionPassManager>(*builder, parse, refused);
}

} // namespace refprune
