// For `relax` and `wrap`: the flags that they drop, and whether LLVM inlines a call by itself.
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

// The integers that an address is computed from. They cannot overflow in a program that works.
static SmallPtrSet<Value *, 32> indices(Function *function) {
  SmallPtrSet<Value *, 32> found;
  SmallVector<Value *> pending;
  for (Instruction &each : instructions(function))
    if (auto *address = dyn_cast<GetElementPtrInst>(&each))
      pending.append(address->idx_begin(), address->idx_end());
  while (!pending.empty()) {
    auto *each = dyn_cast<Instruction>(pending.pop_back_val());
    if (each && isa<OverflowingBinaryOperator, PHINode, SelectInst, SExtInst, FreezeInst>(each) &&
        !isa<TruncInst>(each) && found.insert(each).second)
      pending.append(each->value_op_begin(), each->value_op_end());
  }
  return found;
}

static bool is_small_step(Instruction &each) {
  const APInt *step;
  return match(&each, m_Add(m_Value(), m_APInt(step))) && step->isSignedIntN(16);
}

// Choosing the smaller or the larger of two floats takes several instructions if one may be NaN.
static bool chooses(Instruction &each) {
  auto *call = dyn_cast<IntrinsicInst>(&each);
  StringRef name = call ? call->getCalledFunction()->getName() : "";
  return isa<FCmpInst, SelectInst, PHINode>(each) || name.contains("min") || name.contains("max");
}

extern "C" {

void shim_find_guarantees(Function *function, void (*push)(void *, Instruction *), void *list) {
  auto kept = indices(function);
  for (Instruction &each : instructions(function))
    if (isa<FPMathOperator>(each)
            ? each.hasNoInfs() || (each.hasNoNaNs() && !chooses(each))
            : isa<BinaryOperator>(each) && isa<OverflowingBinaryOperator>(each) &&
                  each.hasPoisonGeneratingFlags() && !is_small_step(each) && !kept.count(&each))
      push(list, &each);
}

void shim_drop_guarantee(Instruction *each) {
  if (isa<FPMathOperator>(each) && chooses(*each))
    each->setHasNoInfs(false);
  else
    each->dropPoisonGeneratingFlags();
}

// At -O3, but with no target's costs. Those are mostly lower, so this errs towards false.
bool shim_is_cheap_to_inline(CallBase *call) {
  Module *module = call->getModule();
  TargetTransformInfo costs(module->getDataLayout());
  TargetLibraryInfoImpl library{Triple(module->getTargetTriple())};
  TargetLibraryInfo functions(library);
  AssumptionCache of_caller(*call->getCaller()), of_callee(*call->getCalledFunction());
  return bool(getInlineCost(
      *call, getInlineParams(3, 0), costs,
      [&](Function &each) -> AssumptionCache & {
        return &each == call->getCaller() ? of_caller : of_callee;
      },
      [&](Function &) -> const TargetLibraryInfo & { return functions; }));
}
}
