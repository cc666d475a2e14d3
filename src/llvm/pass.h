// The pass as LLVM's pass managers see it: a callback into Rust and its options.
#pragma once

#include "llvm-c/Types.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"

namespace refprune {

// These three mirror Options, Changed and Job on the Rust side.
struct Options {
  uint32_t mode;
  uint32_t subpasses;
  size_t subgraph_limit;
  uint32_t skip;
  uint32_t stage;
};

enum class Changed : uint32_t { Nothing, Instructions, Blocks };

struct Job {
  Changed (*on_module)(LLVMModuleRef, const Options *);
  Changed (*on_function)(LLVMValueRef, const Options *);
  Options options;
};

struct RefPrunePass : llvm::PassInfoMixin<RefPrunePass> {
  Job job;
  // The pass as the pipeline named it, parameters included.
  std::string spelling;
  explicit RefPrunePass(const Job &job, llvm::StringRef spelling = "refprune")
      : job(job), spelling(spelling) {}
  void printPipeline(llvm::raw_ostream &out, llvm::function_ref<llvm::StringRef(llvm::StringRef)>) {
    out << spelling;
  }
  llvm::PreservedAnalyses run(llvm::Module &, llvm::ModuleAnalysisManager &);
  llvm::PreservedAnalyses run(llvm::Function &, llvm::FunctionAnalysisManager &);
};

} // namespace refprune
