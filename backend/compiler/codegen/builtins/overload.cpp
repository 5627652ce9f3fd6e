#include "codegen/builtins/overload.h"

#include <cuttle/error.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Module.h>

namespace cuttle::builtins {

Overload::Overload(llvm::Function& function, const Signature& signature,
                   const BuiltinOptions& options)
    : IRBuilder(function.getContext()), function(function), signature(signature), options(options) {
  SetInsertPoint(newBlock());
}

void Overload::define(llvm::Function& function, const Signature& signature,
                      const BuiltinOptions& options, const Emitter& emitter) {
  Overload overload(function, signature, options);
  overload.require(function.arg_size() == signature.parameters.size());
  for (const auto& [argument, type] : llvm::zip(function.args(), signature.parameters)) {
    if (type.isPointer) overload.require(argument.getType()->isPointerTy());
    if (type.isNumber()) {
      overload.require(argument.getType() == vectorOf(overload.elementType(type), type.width));
    }
  }
  llvm::Value* result = emitter(overload);
  if (function.getReturnType()->isVoidTy()) {
    overload.CreateRetVoid();
    return;
  }
  if (result != nullptr && result->getType()->isIntegerTy(1)) {
    overload.require(function.getReturnType()->isIntegerTy());
    result = overload.CreateZExt(result, function.getReturnType());
  }
  overload.require(result != nullptr && result->getType() == function.getReturnType());
  overload.CreateRet(result);
}

llvm::Type* Overload::elementType(const ValueType& type) {
  require(type.kind != ValueType::Kind::Other);
  if (type.isInteger()) return getIntNTy(type.bits);
  if (type.bits == 16) return getHalfTy();
  return type.bits == 32 ? getFloatTy() : getDoubleTy();
}

llvm::Type* Overload::vectorOf(llvm::Type* element, unsigned width) {
  return width == 1 ? element : llvm::FixedVectorType::get(element, width);
}

llvm::Value* Overload::lane(llvm::Value* value, unsigned index) {
  return value->getType()->isVectorTy() ? CreateExtractElement(value, index) : value;
}

llvm::Value* Overload::gather(unsigned width, llvm::function_ref<llvm::Value*(unsigned)> laneAt) {
  llvm::Value* first = laneAt(0);
  if (width == 1) return first;
  llvm::Value* vector = llvm::PoisonValue::get(vectorOf(first->getType(), width));
  for (unsigned index = 0; index < width; ++index) {
    vector = CreateInsertElement(vector, index == 0 ? first : laneAt(index), index);
  }
  return vector;
}

namespace {

llvm::FunctionType* typeOfCall(llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  return llvm::FunctionType::get(result, types, false);
}

}  // namespace

llvm::Value* Overload::call(const llvm::Twine& symbol, llvm::Type* result,
                            llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::FunctionType* type = typeOfCall(result, arguments);
  auto* callee = llvm::dyn_cast<llvm::Function>(
      function.getParent()->getOrInsertFunction(symbol.str(), type).getCallee());
  require(callee != nullptr && callee->getFunctionType() == type);
  return CreateCall(callee, arguments);
}

llvm::Value* Overload::assembly(const llvm::Twine& text, const llvm::Twine& constraints,
                                llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments) {
  const bool touchesMemory = llvm::any_of(
      arguments, [](const llvm::Value* argument) { return argument->getType()->isPointerTy(); });
  llvm::CallInst* instruction =
      CreateCall(llvm::InlineAsm::get(typeOfCall(result, arguments), text.str(), constraints.str(),
                                      touchesMemory),
                 arguments);
  if (!touchesMemory) instruction->setDoesNotAccessMemory();
  instruction->setDoesNotThrow();
  return instruction;
}

llvm::Value* Overload::toGeneric(llvm::Value* pointer) {
  return CreateAddrSpaceCast(pointer, getPtrTy(kGenericSpace));
}

llvm::BasicBlock* Overload::newBlock() {
  return llvm::BasicBlock::Create(getContext(), "", &function);
}

void Overload::require(bool isAsSpecified) const {
  if (isAsSpecified) return;
  throw Error(CL_BUILD_PROGRAM_FAILURE,
              "The program declares the built-in function {} with types that it does not have.",
              signature.name);
}

unsigned consumeWidth(llvm::StringRef& text) {
  for (const unsigned width : {2, 3, 4, 8, 16}) {
    if (text.consume_front(std::to_string(width))) return width;
  }
  return 1;
}

}  // namespace cuttle::builtins
