// LLVM's loops and dominators, and loop versioning.
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

struct Loops {
  DominatorTree dominators;
  LoopInfo loops;
  explicit Loops(Function &of) : dominators(of), loops(dominators) {}
};

extern "C" {

Loops *shim_new_loops(Function *function) { return new Loops(*function); }

void shim_drop_loops(Loops *loops) { delete loops; }

// The header of the `outward`th loop around a block, counted from the innermost.
BasicBlock *shim_header_around(Loops *loops, BasicBlock *block, uint32_t outward) {
  Loop *loop = loops->loops.getLoopFor(block);
  while (loop && outward--)
    loop = loop->getParentLoop();
  return loop ? loop->getHeader() : nullptr;
}

BasicBlock *const *shim_loop_blocks(Loops *loops, BasicBlock *header, size_t *count) {
  ArrayRef<BasicBlock *> blocks = loops->loops.getLoopFor(header)->getBlocks();
  *count = blocks.size();
  return blocks.data();
}

void shim_align_loop(Loops *loops, BasicBlock *header, uint32_t bytes) {
  Loop *loop = loops->loops.getLoopFor(header);
  addStringMetadataToLoop(loop, "llvm.loop.align", bytes);
  // The code generator may copy the latch into its predecessors, and then looks for the hint there.
  MDNode *hints = loop->getLoopID();
  for (BasicBlock *block : loop->blocks())
    if (loops->loops.getLoopFor(block) == loop)
      block->getTerminator()->setMetadata(LLVMContext::MD_loop, hints);
}

bool shim_dominates(Loops *loops, Value *value, Instruction *position) {
  return loops->dominators.dominates(value, position);
}

// Instruction::add_version describes the arguments.
void shim_add_version(Instruction *entry, Value *test, BasicBlock **blocks, size_t block_count,
                      std::array<Value *, 2> *facts, size_t fact_count) {
  BasicBlock *fork = entry->getParent();
  ValueToValueMapTy copies;
  copies[fork->splitBasicBlock(entry)] = fork;
  SmallVector<BasicBlock *> made;
  for (BasicBlock *block : ArrayRef(blocks, block_count))
    copies[block] = made.emplace_back(CloneBasicBlock(block, copies, ".fast", fork->getParent()));
  remapInstructionsInBlocks(made, copies);
  auto copy_of = [&](Value *value) -> Value * {
    Value *copy = copies.lookup(value);
    return copy ? copy : value;
  };

  for (auto [block, copy] : zip(ArrayRef(blocks, block_count), made)) {
    for (BasicBlock *next : successors(block))
      if (!copies.count(next))
        for (PHINode &phi : next->phis())
          phi.addIncoming(copy_of(phi.getIncomingValueForBlock(block)), copy);
    for (Instruction &each : *copy)
      for (auto [value, equal] : ArrayRef(facts, fact_count))
        each.replaceUsesOfWith(copy_of(value), copy_of(equal));
  }
  fork->getTerminator()->eraseFromParent();
  BranchInst::Create(cast<BasicBlock>(copies[entry->getSuccessor(0)]), entry->getParent(), test, fork);
}

void shim_add_bypass(Instruction *entry, Value *test, BasicBlock *exit) {
  BasicBlock *fork = entry->getParent();
  fork->splitBasicBlock(entry);
  fork->getTerminator()->eraseFromParent();
  BranchInst::Create(exit, entry->getParent(), test, fork);
}

bool shim_touches_memory(Instruction *it) { return it->mayReadOrWriteMemory(); }

bool shim_has_side_effects(Instruction *it) { return it->mayHaveSideEffects(); }

bool shim_is_plain_access(Instruction *it) {
  return isa<LoadInst, StoreInst>(it) && !it->isAtomic() && !it->isVolatile();
}

BasicBlock *shim_split_before(Instruction *it) { return it->getParent()->splitBasicBlock(it); }

bool shim_steps_by_bytes(Instruction *it) {
  auto *step = dyn_cast<GetElementPtrInst>(it);
  return step && step->getSourceElementType()->isIntegerTy(8);
}

Instruction *shim_copy_before(Instruction *original, Instruction *position) {
  Instruction *copy = original->clone();
  copy->insertInto(position->getParent(), position->getIterator());
  copy->dropPoisonGeneratingFlags();
  return copy;
}
}
