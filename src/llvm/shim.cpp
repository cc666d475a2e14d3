// Accessors that LLVM's C API lacks, or that it spells differently from one version to the next.
#include "llvm-c/Core.h"
#include "llvm/IR/AssemblyAnnotationWriter.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ValueSymbolTable.h"
#include "llvm/Support/FormattedStream.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

extern "C" {

// The bits are named by Traits on the Rust side.
uint32_t shim_call_traits(CallBase *call) {
  return call->onlyReadsMemory() | call->doesNotAccessMemory() << 1 |
         call->hasFnAttr(Attribute::NoFree) << 2 | call->hasFnAttr(Attribute::NoSync) << 3 |
         call->doesNotReturn() << 4 | call->isMustTailCall() << 5 |
         call->isLifetimeStartOrEnd() << 6;
}

bool shim_may_return(CallBase *call, int64_t value) {
  auto range = call->getRange();
  return !range || range->contains(APInt(64, value, true).sextOrTrunc(range->getBitWidth()));
}

bool shim_synchronises(Instruction *access) {
  if (auto *load = dyn_cast<LoadInst>(access))
    return isStrongerThanUnordered(load->getOrdering());
  if (auto *store = dyn_cast<StoreInst>(access))
    return isStrongerThanUnordered(store->getOrdering());
  return access->isAtomic();
}

bool shim_is_replaceable(Function *function) { return function->isInterposable(); }

bool shim_is_noinline(CallBase *call) { return call->isNoInline(); }

void shim_always_inline(CallBase *call) { call->addFnAttr(Attribute::AlwaysInline); }

bool shim_inline(CallBase *call) {
  InlineFunctionInfo info;
  return InlineFunction(*call, info, true).isSuccess();
}

void shim_erase_if_dead(Function *function) {
  if (function->isDefTriviallyDead() && !function->hasComdat())
    function->eraseFromParent();
}

bool shim_is_optnone(Function *function) { return function->hasOptNone(); }

BasicBlock *shim_switch_target(SwitchInst *choice, int64_t value) {
  auto *type = cast<IntegerType>(choice->getCondition()->getType());
  return choice->findCaseValue(ConstantInt::getSigned(type, value))->getCaseSuccessor();
}

// The instruction that nothing may be put after.
Instruction *shim_block_end(BasicBlock *block) {
  if (Instruction *call = block->getTerminatingMustTailCall())
    return call;
  if (Instruction *call = block->getTerminatingDeoptimizeCall())
    return call;
  return block->getTerminator();
}

Instruction *shim_block_start(BasicBlock *block) { return &*block->getFirstInsertionPt(); }

Value *shim_named_local(Function *function, const char *name) {
  auto *names = function->getValueSymbolTable();
  return names ? names->lookup(name) : nullptr;
}

Value *shim_named_global(Function *function, const char *name) {
  return function->getParent()->getNamedValue(name);
}

Value *shim_strip_offset(Value *pointer, Module *module, int64_t *offset) {
  const DataLayout &layout = module->getDataLayout();
  APInt total(layout.getIndexTypeSizeInBits(pointer->getType()), 0);
  Value *base = pointer->stripAndAccumulateConstantOffsets(layout, total, true);
  *offset = total.sextOrTrunc(64).getSExtValue();
  return base;
}

void shim_copy_metadata(Instruction *to, Instruction *from) { to->copyMetadata(*from); }

using Annotate = void (*)(const void *context, const Value *, raw_ostream *);

char *shim_annotated(Module *module, Annotate annotate, const void *context) {
  struct Writer : AssemblyAnnotationWriter {
    Annotate annotate;
    const void *context;
    void emitFunctionAnnot(const Function *function, formatted_raw_ostream &out) override {
      annotate(context, function, &out);
    }
    void printInfoComment(const Value &value, formatted_raw_ostream &out) override {
      annotate(context, &value, &out);
    }
  } writer;
  writer.annotate = annotate;
  writer.context = context;
  std::string text;
  raw_string_ostream out(text);
  module->print(out, &writer);
  return LLVMCreateMessage(text.c_str());
}

void shim_write(raw_ostream *out, const char *text, size_t length) { out->write(text, length); }

void shim_move_before(Instruction *moved, Instruction *position) {
  moved->moveBefore(position->getIterator());
}

BasicBlock *shim_split_predecessors(BasicBlock *block, BasicBlock **predecessors, size_t count) {
  return SplitBlockPredecessors(block, ArrayRef(predecessors, count), ".refprune");
}
}
