// What the passes `veil` and `unveil` need to know of arithmetic, and the veils themselves.
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

static bool is_float(Type *type) {
  return type->getScalarType()->isFloatTy() || type->getScalarType()->isDoubleTy();
}

static bool is_hidden_zero(Value *value) {
  if (Value *element = value->getType()->isVectorTy() ? getSplatValue(value) : nullptr)
    value = element;
  auto bits = m_BitCast(m_Intrinsic<Intrinsic::arithmetic_fence>(m_FPOne()));
  // LLVM rewrites the first form as the second.
  return match(value, m_SExtOrSelf(m_Trunc(bits))) ||
         match(value, m_AShr(m_Shl(bits, m_SpecificInt(32)), m_SpecificInt(32)));
}

extern "C" {

// A float, or a vector of floats, that holds an infinity or a NaN.
bool shim_is_infinite_or_nan(Value *value) {
  auto *constant = dyn_cast<Constant>(value);
  if (!constant || !is_float(constant->getType()))
    return false;
  auto *vector = dyn_cast<FixedVectorType>(constant->getType());
  for (unsigned at = 0; at < (vector ? vector->getNumElements() : 1); ++at) {
    auto *number = dyn_cast_or_null<ConstantFP>(vector ? constant->getAggregateElement(at) : value);
    if (number && !number->getValue().isFinite())
      return true;
  }
  return false;
}

bool shim_can_be_veiled(Type *type) {
  return is_float(type) || (type->isIntOrIntVectorTy() && type->getScalarSizeInBits() >= 8);
}

bool shim_may_shift_too_far(Instruction *each) {
  return each->isShift() && computeKnownBits(each->getOperand(1), each->getDataLayout())
                                .getMaxValue()
                                .uge(each->getType()->getScalarSizeInBits());
}

bool shim_has_known_ones(Value *number, Instruction *at) {
  return number->getType()->isIntOrIntVectorTy() &&
         !computeKnownBits(number, at->getDataLayout()).One.isZero();
}

// As `isnan`, `isinf` and `isfinite` do, where `fastmath` is off.
bool shim_tests_finiteness(Instruction *each) {
  if (match(each, m_Intrinsic<Intrinsic::is_fpclass>()))
    return true;
  auto *test = dyn_cast<FCmpInst>(each);
  if (!test || (test->hasNoNaNs() && test->hasNoInfs()))
    return false;
  return test->getPredicate() == CmpInst::FCMP_UNO || test->getPredicate() == CmpInst::FCMP_ORD ||
         test->getOperand(0) == test->getOperand(1) || shim_is_infinite_or_nan(test->getOperand(1));
}

bool shim_assumes_finite(Function *function) {
  return any_of(instructions(function), [](Instruction &each) {
    return isa<FPMathOperator>(each) && (each.hasNoNaNs() || each.hasNoInfs());
  });
}

Value *shim_fence(Instruction *position, Value *number) {
  return IRBuilder<>(position).CreateArithmeticFence(number, number->getType());
}

// An integer 0 as wide as `type`, but LLVM cannot tell: the low half of a fenced 1.0.
Value *shim_hidden_zero(Instruction *position, Type *type) {
  IRBuilder<> builder(position);
  unsigned width = type->getScalarSizeInBits();
  Value *made = shim_fence(position, ConstantFP::get(builder.getDoubleTy(), 1.0));
  made = builder.CreateBitCast(made, builder.getInt64Ty());
  made = builder.CreateTrunc(made, builder.getIntNTy(std::min(32u, width)));
  made = builder.CreateSExt(made, builder.getIntNTy(width));
  auto *vector = dyn_cast<VectorType>(type);
  return vector ? builder.CreateVectorSplat(vector->getElementCount(), made) : made;
}

// It works on a float's bits, since LLVM knows an infinity through a fence and through arithmetic.
Value *shim_veil(Instruction *position, Value *number, Value *zero) {
  IRBuilder<> builder(position);
  Value *bits = builder.CreateXor(builder.CreateBitCast(number, zero->getType()), zero);
  return builder.CreateBitCast(bits, number->getType());
}

Value *shim_behind_veil(Instruction *each) {
  if (each->getOpcode() == Instruction::Xor)
    for (unsigned at : {0, 1})
      if (is_hidden_zero(each->getOperand(at)))
        return each->getOperand(1 - at);
  return nullptr;
}

void shim_erase_with_dead_operands(Instruction *unused) {
  RecursivelyDeleteTriviallyDeadInstructions(unused);
}
}
