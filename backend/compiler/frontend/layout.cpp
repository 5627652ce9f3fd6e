#include "frontend/layout.h"

#include <cuttle/error.h>
#include <cuttle/kernel_abi.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

#include "frontend/reachability.h"

namespace cuttle {
namespace {

ArgumentKind kindOf(const llvm::Argument& argument) {
  llvm::Type* type = argument.getType();
  if (const auto* opaque = llvm::dyn_cast<llvm::TargetExtType>(type)) {
    return opaque->getName() == "spirv.Sampler" ? ArgumentKind::Sampler : ArgumentKind::Image;
  }
  if (!type->isPointerTy() || argument.hasByValAttr()) return ArgumentKind::Value;
  switch (type->getPointerAddressSpace()) {
    case spir::kConstant: return ArgumentKind::Constant;
    case spir::kLocal: return ArgumentKind::Local;
    default: return ArgumentKind::Global;
  }
}

// The type that stands for an argument in the parameter block.
llvm::Type* storedType(const llvm::Argument& argument, ArgumentKind kind) {
  llvm::LLVMContext& context = argument.getContext();
  switch (kind) {
    case ArgumentKind::Image:
    case ArgumentKind::Local:
    case ArgumentKind::Sampler: return llvm::Type::getInt32Ty(context);
    default: return argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
  }
}

void append(VariableLayout& layout, llvm::GlobalVariable& variable) {
  const llvm::DataLayout& data = variable.getDataLayout();
  llvm::Type* type = variable.getValueType();
  const std::uint64_t offset =
      llvm::alignTo(layout.bytes, data.getValueOrABITypeAlignment(variable.getAlign(), type));
  layout.entries.push_back({&variable, offset});
  layout.bytes = offset + data.getTypeAllocSize(type);
}

bool isInSpace(const llvm::GlobalValue* value, unsigned space) {
  return llvm::isa<llvm::GlobalVariable>(value) && value->getAddressSpace() == space &&
         !value->getName().starts_with("llvm.");
}

}  // namespace

llvm::SetVector<llvm::GlobalValue*> reachableFrom(llvm::GlobalValue& root) {
  llvm::SetVector<llvm::Constant*> constants;
  const auto visitOperands = [&](llvm::User& user) {
    for (llvm::Value* operand : user.operand_values()) {
      auto* constant = llvm::dyn_cast_or_null<llvm::Constant>(operand);
      if (constant != nullptr && !llvm::isa<llvm::ConstantData>(constant)) {
        constants.insert(constant);
      }
    }
  };
  llvm::SetVector<llvm::GlobalValue*> found;
  constants.insert(&root);
  std::size_t next = 0;
  while (next < constants.size()) {
    llvm::Constant* constant = constants[next++];
    if (auto* global = llvm::dyn_cast<llvm::GlobalValue>(constant)) found.insert(global);
    visitOperands(*constant);
    if (auto* function = llvm::dyn_cast<llvm::Function>(constant)) {
      if (llvm::Error error = function->materialize()) {
        throw Error(CL_BUILD_PROGRAM_FAILURE, "{}", llvm::toString(std::move(error)));
      }
      for (llvm::BasicBlock& block : *function) llvm::for_each(block, visitOperands);
    }
  }
  return found;
}

std::vector<ArgumentInfo> layOutArguments(const llvm::Function& kernel) {
  const llvm::DataLayout& data = kernel.getDataLayout();
  std::vector<ArgumentInfo> arguments;
  std::uint64_t end = 0;
  for (const llvm::Argument& argument : kernel.args()) {
    ArgumentInfo& info = arguments.emplace_back();
    info.kind = kindOf(argument);
    llvm::Type* type = storedType(argument, info.kind);
    const llvm::Align natural = data.getValueOrABITypeAlignment(
        argument.hasByValAttr() ? argument.getParamAlign() : llvm::MaybeAlign(), type);
    info.offset = llvm::alignTo(end, std::min(natural, llvm::Align(kParameterBlockAlignment)));
    info.size = data.getTypeAllocSize(type);
    end = std::uint64_t{info.offset} + info.size;
  }
  return arguments;
}

VariableLayout layOutProgramVariables(llvm::Module& module) {
  const auto isGlobal = [](const llvm::GlobalValue* value) {
    return isInSpace(value, spir::kGlobal);
  };
  llvm::SetVector<llvm::GlobalValue*> members;
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (variable.getName().starts_with("llvm.")) continue;
    const auto reached = reachableFrom(variable);
    if (llvm::any_of(reached, isGlobal)) members.insert_range(reached);
  }
  VariableLayout layout;
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (members.contains(&variable)) append(layout, variable);
  }
  return layout;
}

VariableLayout layOutLocalArrays(llvm::Function& kernel) {
  std::vector<llvm::GlobalVariable*> arrays;
  for (llvm::GlobalValue* value : reachableFrom(kernel)) {
    if (isInSpace(value, spir::kLocal)) arrays.push_back(llvm::cast<llvm::GlobalVariable>(value));
  }
  // The most aligned go first, which leaves no gaps.
  llvm::stable_sort(arrays, [](const llvm::GlobalVariable* a, const llvm::GlobalVariable* b) {
    return a->getAlign().valueOrOne() > b->getAlign().valueOrOne();
  });
  VariableLayout layout;
  for (llvm::GlobalVariable* array : arrays) append(layout, *array);
  return layout;
}

}  // namespace cuttle
