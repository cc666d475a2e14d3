// The edits behind temporaries that LLVM's C API cannot make.
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

static bool promises_non_null(AttributeSet attributes) {
  return attributes.hasAttribute(Attribute::NonNull) ||
         attributes.hasAttribute(Attribute::Dereferenceable);
}

static FunctionType *with_pointer_parameter(Function *function) {
  SmallVector<Type *> types(function->getFunctionType()->params());
  types.push_back(PointerType::getUnqual(function->getContext()));
  return FunctionType::get(function->getReturnType(), types, false);
}

extern "C" {

bool shim_parameter_is_non_null(Function *function, size_t index) {
  return promises_non_null(function->getAttributes().getParamAttrs(index));
}

bool shim_argument_is_non_null(CallBase *call, size_t index) {
  return promises_non_null(call->getAttributes().getParamAttrs(index));
}

void shim_allow_stack_and_null(CallBase *call) {
  if (auto *plain = dyn_cast<CallInst>(call); plain && !plain->isMustTailCall())
    plain->setTailCall(false);
  for (unsigned index = 0; index < call->arg_size(); index++)
    if (!isa<AllocaInst>(call->getArgOperand(index))) {
      call->removeParamAttr(index, Attribute::NonNull);
      call->removeParamAttr(index, Attribute::Dereferenceable);
    }
}

void shim_allow_null(Instruction *each) {
  each->setMetadata(LLVMContext::MD_nonnull, nullptr);
  each->setMetadata(LLVMContext::MD_dereferenceable, nullptr);
}

Function *shim_copy_with_pointer_parameter(Function *original, const char *name, size_t length) {
  Function *copy = Function::Create(with_pointer_parameter(original), original->getLinkage(),
                                    StringRef(name, length), original->getParent());
  ValueToValueMapTy parameters;
  for (auto [old, fresh] : zip(original->args(), copy->args())) {
    fresh.setName(old.getName());
    parameters[&old] = &fresh;
  }
  copy->getArg(original->arg_size())->setName("buffer");
  SmallVector<ReturnInst *> returns;
  CloneFunctionInto(copy, original, parameters, CloneFunctionChangeType::LocalChangesOnly, returns);
  copy->setLinkage(GlobalValue::LinkOnceODRLinkage);
  copy->setDSOLocal(false);
  copy->setVisibility(GlobalValue::DefaultVisibility);
  copy->removeFnAttr(Attribute::Memory);
  return copy;
}

void shim_replace_with_longer(CallBase *call, Function *callee, Value *last) {
  SmallVector<Value *> arguments(call->args());
  arguments.push_back(last);
  CallInst *longer = CallInst::Create(callee, arguments, "", call->getIterator());
  longer->setCallingConv(call->getCallingConv());
  longer->setAttributes(call->getAttributes());
  longer->removeFnAttr(Attribute::Memory);
  longer->copyMetadata(*call);
  longer->takeName(call);
  call->replaceAllUsesWith(longer);
  call->eraseFromParent();
}
}
