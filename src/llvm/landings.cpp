// Puts a new block on some edges into another.
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

extern "C" void shim_add_landings(BasicBlock *target, BasicBlock **sources, const uint32_t *,
                                  size_t count, const uint32_t *, BasicBlock **landings, size_t) {
  *landings = SplitBlockPredecessors(target, ArrayRef(sources, count), ".refprune");
}
