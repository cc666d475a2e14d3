// What LLVM knows of arithmetic, and the edits to it that its C API lacks.
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace llvm::PatternMatch;

static constexpr StringRef MARK = "refprune";

struct Ranges {
  AssumptionCache assumptions;
  LazyValueInfo values;
  explicit Ranges(Function &of) : assumptions(of), values(&assumptions, &of.getDataLayout()) {}
};

extern "C" {

Ranges *shim_new_ranges(Function *function) { return new Ranges(*function); }

void shim_drop_ranges(Ranges *ranges) { delete ranges; }

void shim_range_of_operand(Ranges *ranges, Instruction *user, uint32_t at, int64_t *ends) {
  Value *number = user->getOperand(at);
  auto *phi = dyn_cast<PHINode>(user);
  ConstantRange range =
      phi ? ranges->values.getConstantRangeOnEdge(number, phi->getIncomingBlock(at), phi->getParent())
          : ranges->values.getConstantRangeAtUse(user->getOperandUse(at), false);
  KnownBits bits = computeKnownBits(number, user->getDataLayout());
  range = range.intersectWith(ConstantRange::fromKnownBits(bits, true), ConstantRange::Signed);
  // Only code that never runs has no value at all.
  if (range.isEmptySet())
    range = ConstantRange::getFull(range.getBitWidth());
  ends[0] = range.getSignedMin().getSExtValue();
  ends[1] = range.getSignedMax().getSExtValue();
}

bool shim_has_guarantee(Instruction *each) {
  return isa<OverflowingBinaryOperator>(each) && each->hasNoSignedWrap();
}

void shim_set_guarantee(Instruction *each, bool holds) {
  if (!holds)
    each->dropPoisonGeneratingFlags();
  else if (isa<OverflowingBinaryOperator>(each))
    each->setHasNoSignedWrap();
}

// LLVM writes a test of the sign as a shift by 63, so that one does not count.
uint32_t shim_signed_operands(Instruction *each) {
  if (match(each, m_AShr(m_Value(), m_Value())))
    return !match(each->getOperand(1), m_SpecificInt(63));
  auto *test = dyn_cast<ICmpInst>(each);
  auto *extreme = dyn_cast<MinMaxIntrinsic>(each);
  if ((test && test->isSigned()) || (extreme && extreme->isSigned()) ||
      each->getOpcode() == Instruction::SDiv || each->getOpcode() == Instruction::SRem)
    return 2;
  return match(each, m_Intrinsic<Intrinsic::abs>());
}

void shim_make_unsigned(Instruction *each) {
  IRBuilder<> code(each);
  Value *a = each->getOperand(0), *b = each->getOperand(1), *made = a;
  if (auto *test = dyn_cast<ICmpInst>(each))
    made = code.CreateICmp(test->getUnsignedPredicate(), a, b);
  else if (auto *call = dyn_cast<MinMaxIntrinsic>(each))
    made = code.CreateBinaryIntrinsic(
        call->getIntrinsicID() == Intrinsic::smin ? Intrinsic::umin : Intrinsic::umax, a, b);
  else if (each->isIntDivRem())
    made = each->getOpcode() == Instruction::SDiv ? code.CreateUDiv(a, b) : code.CreateURem(a, b);
  else if (each->isShift())
    made = code.CreateLShr(a, b);
  each->replaceAllUsesWith(made);
  each->eraseFromParent();
}

// An annotation passes to what LLVM puts in an instruction's place, but is lost when two equal
// instructions are merged. With `nosanitize`, which means nothing here, it is the other way round.
void shim_mark(Instruction *each) {
  each->addAnnotationMetadata(MARK);
  each->setNoSanitizeMetadata();
}

bool shim_is_marked(Instruction *each) {
  MDNode *words = each->getMetadata(LLVMContext::MD_annotation);
  return each->hasMetadata(LLVMContext::MD_nosanitize) ||
         (words && any_of(words->operands(), [](auto &word) { return word.equalsStr(MARK); }));
}

bool shim_may_shift_too_far(Instruction *each) {
  return each->isShift() && isPowerOf2_32(each->getType()->getScalarSizeInBits()) &&
         computeKnownBits(each->getOperand(1), each->getDataLayout())
             .getMaxValue()
             .uge(each->getType()->getScalarSizeInBits());
}

bool shim_assumes_finite(Instruction *each) {
  return isa<FPMathOperator>(each) && (each->hasNoNaNs() || each->hasNoInfs());
}

bool shim_rule_out_infinity(Instruction *each, bool holds) {
  bool held = isa<FPMathOperator>(each) && each->hasNoInfs();
  if (isa<FPMathOperator>(each))
    each->setHasNoInfs(holds);
  return held;
}

void shim_allow_nan(Instruction *each) {
  if (isa<FPMathOperator>(each))
    each->setHasNoNaNs(false);
}

Value *shim_is_constant(IRBuilder<> *code, Value *value) {
  return code->CreateIntrinsic(Intrinsic::is_constant, {value->getType()}, {value});
}

bool shim_as_float(Value *value, double *number) {
  const APFloat *constant;
  if (!match(value, m_APFloat(constant)) || value->getType()->getScalarSizeInBits() > 64)
    return false;
  *number = constant->convertToDouble();
  return true;
}

uint32_t shim_bits(Type *type) { return type->getScalarSizeInBits(); }

Type *shim_with_bits(Type *type, uint32_t bits) { return type->getWithNewBitWidth(bits); }

Value *shim_constant(Type *type, uint64_t value) { return ConstantInt::get(type, value); }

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
