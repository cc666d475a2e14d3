// Accessors that LLVM's C API lacks, or that it spells differently from one version to the next.
#include "llvm-c/Core.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/AssemblyAnnotationWriter.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/IR/ValueSymbolTable.h"
#include "llvm/Support/FormattedStream.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

extern "C" {

// The bits are named by Traits on the Rust side.
uint32_t shim_call_traits(CallBase *call) {
  return call->hasOperandBundles() << 9 | call->onlyReadsMemory() | call->doesNotAccessMemory() << 1 |
         call->hasFnAttr(Attribute::NoFree) << 2 | call->hasFnAttr(Attribute::NoSync) << 3 |
         call->doesNotReturn() << 4 | call->isMustTailCall() << 5 |
         call->isLifetimeStartOrEnd() << 6 | call->hasFnAttr(Attribute::AlwaysInline) << 7 |
         call->hasFnAttr(Attribute::Cold) << 8 | call->isNoInline() << 10;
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

// With shim_allows_inlining, these are the conditions of LLVM's own inliner.
bool shim_can_be_inlined(Function *callee) {
  if (callee->isDeclaration() || callee->isInterposable() || callee->isVarArg() ||
      callee->isPresplitCoroutine() || callee->hasOptNone() || !isInlineViable(*callee).isSuccess())
    return false;
  return none_of(instructions(callee), [](Instruction &each) {
    auto *slot = dyn_cast<AllocaInst>(&each);
    auto *call = dyn_cast<CallBase>(&each);
    return (slot && !slot->isStaticAlloca()) || (call && call->cannotDuplicate());
  });
}

bool shim_allows_inlining(CallBase *call) {
  Function *caller = call->getCaller(), *callee = call->getCalledFunction();
  if (!callee || callee == caller || call->isNoInline() || caller->hasOptNone() ||
      call->getCallingConv() != callee->getCallingConv() || call->hasOperandBundles() ||
      call->hasByValArgument() || callee->hasGC() || callee->hasPersonalityFn() ||
      callee->nullPointerIsDefined() != caller->nullPointerIsDefined())
    return false;
  // Only the target knows when unequal features are compatible.
  auto differs = [&](Function *other, Attribute each) {
    StringRef key = each.isStringAttribute() ? each.getKindAsString() : "";
    return (key.starts_with("target-") || key.starts_with("no-builtin")) &&
           other->getFnAttribute(key) != each;
  };
  for (auto [own, other] : {std::pair(caller, callee), std::pair(callee, caller)})
    for (Attribute each : own->getAttributes().getFnAttrs())
      if (differs(other, each))
        return false;
  return AttributeFuncs::areInlineCompatible(*caller, *callee);
}

bool shim_inline(CallBase *call) {
  InlineFunctionInfo info;
  return InlineFunction(*call, info, true).isSuccess();
}

void shim_erase_if_dead(Function *function) {
  if (function->isDefTriviallyDead() && !function->hasComdat())
    function->eraseFromParent();
}

bool shim_is_always_inline(Function *function) {
  return function->hasFnAttribute(Attribute::AlwaysInline);
}

bool shim_is_optnone(Function *function) { return function->hasOptNone(); }

// The instruction that nothing may be put after.
Instruction *shim_block_end(BasicBlock *block) {
  if (Instruction *call = block->getTerminatingMustTailCall())
    return call;
  if (Instruction *call = block->getTerminatingDeoptimizeCall())
    return call;
  return block->getTerminator();
}

Instruction *shim_block_start(BasicBlock *block) { return &*block->getFirstInsertionPt(); }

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

// Printing one instruction numbers its whole function, so these share the numbering.
char *shim_texts(Instruction *const *insts, size_t count, char separator) {
  ModuleSlotTracker slots(insts[0]->getModule(), false);
  std::string text;
  raw_string_ostream out(text);
  for (Instruction *inst : ArrayRef(insts, count)) {
    inst->print(out, slots);
    out << separator;
  }
  return LLVMCreateMessage(text.c_str());
}

void shim_write(raw_ostream *out, const char *text, size_t length) { out->write(text, length); }

void shim_move_before(Instruction *moved, Instruction *position) {
  moved->moveBefore(position->getIterator());
}

BasicBlock *shim_switch_target(Instruction *last, int64_t value) {
  auto *choice = dyn_cast<SwitchInst>(last);
  if (!choice)
    return nullptr;
  auto *type = cast<IntegerType>(choice->getCondition()->getType());
  return choice->findCaseValue(ConstantInt::getSigned(type, value))->getCaseSuccessor();
}

Value *shim_named_local(Function *function, const char *name, size_t length) {
  auto *names = function->getValueSymbolTable();
  return names ? names->lookup({name, length}) : nullptr;
}

Value *shim_named_global(Module *module, const char *name, size_t length) {
  return module->getNamedValue({name, length});
}

Value *shim_operand(Instruction *of, uint32_t index) {
  return index < of->getNumOperands() ? of->getOperand(index) : nullptr;
}

Value *shim_element(Value *aggregate, uint32_t index) {
  auto *constant = dyn_cast<Constant>(aggregate);
  return constant && constant->getType()->isAggregateType() ? constant->getAggregateElement(index)
                                                            : nullptr;
}

Type *shim_member_type(Type *of, uint32_t index) {
  return ExtractValueInst::getIndexedType(of, index);
}

bool shim_constant_step(Instruction *address, int64_t *step) {
  auto *element = dyn_cast<GetElementPtrInst>(address);
  if (!element || !element->getType()->isPointerTy())
    return false;
  const DataLayout &layout = address->getDataLayout();
  APInt total(layout.getIndexTypeSizeInBits(element->getType()), 0);
  bool constant = element->accumulateConstantOffset(layout, total);
  *step = total.sextOrTrunc(64).getSExtValue();
  return constant;
}

size_t shim_instruction_count(Function *function) {
  size_t count = 0;
  for (BasicBlock &block : *function)
    count += block.size();
  return count;
}

// A call in a function with debug info needs a location.
void shim_locate(CallBase *call) {
  DISubprogram *scope = call->getFunction()->getSubprogram();
  if (scope && !call->getDebugLoc())
    call->setDebugLoc(DILocation::get(scope->getContext(), 0, 0, scope));
}

uint64_t shim_module_hash(Module *module) {
  SmallVector<char, 0> bitcode;
  BitcodeWriter writer(bitcode);
  writer.writeModule(*module);
  writer.writeStrtab();
  return xxh3_64bits(StringRef(bitcode.data(), bitcode.size()));
}
}
