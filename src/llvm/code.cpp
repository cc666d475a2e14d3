// What writing a fast path needs, and LLVM's C API lacks.
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/ModRef.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

// For a block that is about to be split: an alloca outside the entry is no part of the fixed frame.
static void keep_slots_before(Instruction *position) {
  BasicBlock *block = position->getParent();
  if (block->isEntryBlock())
    for (Instruction &each : make_early_inc_range(make_range(position->getIterator(), block->end())))
      if (auto *slot = dyn_cast<AllocaInst>(&each); slot && slot->isStaticAlloca())
        slot->moveBefore(position->getIterator());
}

extern "C" {

Instruction *shim_rare_branch_before(Instruction *position, Value *condition) {
  keep_slots_before(position);
  MDNode *weights = MDBuilder(position->getContext()).createBranchWeights(1, 20);
  return SplitBlockAndInsertIfThen(condition, position->getIterator(), false, weights);
}

// Leaves the call alone in its block, and returns a new, empty block that comes before that.
BasicBlock *shim_set_apart(CallBase *call) {
  keep_slots_before(call);
  BasicBlock *head = call->getParent()->splitBasicBlock(call);
  head->splitBasicBlock(call->getNextNode());
  head->splitBasicBlock(call, "slow");
  head->getTerminator()->eraseFromParent();
  return head;
}

void shim_set_odds(Instruction *branch, uint32_t first, uint32_t second) {
  branch->setMetadata(LLVMContext::MD_prof,
                      MDBuilder(branch->getContext()).createBranchWeights(first, second));
}

void shim_keep_loop_small(Instruction *latch) {
  LLVMContext &context = latch->getContext();
  auto hint = [&](StringRef name) { return MDNode::get(context, MDString::get(context, name)); };
  Metadata *done[] = {MDString::get(context, "llvm.loop.isvectorized"),
                      ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), 1))};
  MDNode *loop = MDNode::getDistinct(
      context, {nullptr, hint("llvm.loop.unroll.runtime.disable"), MDNode::get(context, done)});
  loop->replaceOperandWith(0, loop);
  latch->setMetadata(LLVMContext::MD_loop, loop);
}

void shim_set_region(Instruction *access, const char *name) {
  MDBuilder nodes(access->getContext());
  MDNode *region = nodes.createTBAAScalarTypeNode(name, nodes.createTBAARoot("refprune"));
  access->setMetadata(LLVMContext::MD_tbaa, nodes.createTBAAStructTagNode(region, region, 0));
}

void shim_never_keeps(CallBase *call, uint32_t at) {
#if LLVM_VERSION_MAJOR < 21
  call->addParamAttr(at, Attribute::NoCapture);
#else
  call->addParamAttr(at, Attribute::getWithCaptureInfo(call->getContext(), CaptureInfo::none()));
#endif
}

// Call::limit_effects describes the arguments.
void shim_limit_effects(CallBase *call, bool reads_elsewhere, uint32_t written) {
  MemoryEffects effects = MemoryEffects::argMemOnly(written ? ModRefInfo::ModRef : ModRefInfo::Ref);
  call->setMemoryEffects(reads_elsewhere ? effects | MemoryEffects::readOnly() : effects);
  for (auto promise : {Attribute::NoUnwind, Attribute::WillReturn, Attribute::NoFree})
    call->addFnAttr(promise);
  for (unsigned at = 0; at < call->arg_size(); at++)
    if (call->getArgOperand(at)->getType()->isPointerTy()) {
      shim_never_keeps(call, at);
      if (!(written >> at & 1))
        call->addParamAttr(at, Attribute::ReadOnly);
    }
}

Value *shim_intrinsic(IRBuilder<> *builder, const char *name, Value **arguments, size_t count) {
  return builder->CreateIntrinsic(arguments[0]->getType(), Intrinsic::lookupIntrinsicID(name),
                                  ArrayRef(arguments, count));
}
}
