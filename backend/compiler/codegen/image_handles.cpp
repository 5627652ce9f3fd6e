#include "image_handles.h"

#include <cuttle/error.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace cuttle {
namespace {

using FunctionSet = llvm::SetVector<llvm::Function*>;

bool isHandle(const llvm::Type* type) {
  const auto* opaque = llvm::dyn_cast<llvm::TargetExtType>(type);
  return opaque != nullptr &&
         (opaque->getName() == "spirv.Image" || opaque->getName() == "spirv.Sampler");
}

// The functions that have a handle in their type, and all that call them.
FunctionSet handleUsers(llvm::Module& module) {
  FunctionSet found;
  for (llvm::Function& function : module) {
    if (llvm::any_of(function.getFunctionType()->subtypes(), isHandle)) found.insert(&function);
  }
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (llvm::User* user : found[next]->users()) {
      if (auto* call = llvm::dyn_cast<llvm::CallBase>(user)) found.insert(call->getFunction());
    }
  }
  found.remove_if([](const llvm::Function* function) { return function->isDeclaration(); });
  return found;
}

std::vector<llvm::CallBase*> callsTo(const FunctionSet& callees, llvm::Function& caller) {
  std::vector<llvm::CallBase*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(caller)) {
    auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    if (call != nullptr && callees.contains(call->getCalledFunction())) calls.push_back(call);
  }
  return calls;
}

llvm::Value* originOf(llvm::Value* handle) {
  if (llvm::isa<llvm::Argument>(handle)) return handle;
  const auto* call = llvm::dyn_cast<llvm::CallInst>(handle);
  const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  if (callee != nullptr && std::string_view(callee->getName()) == kSamplerInitializer &&
      llvm::isa<llvm::ConstantInt>(call->getArgOperand(0))) {
    return call->getArgOperand(0);
  }
  throw Error(CL_BUILD_PROGRAM_FAILURE,
              "An image or sampler is neither a kernel argument nor a constant.");
}

void inlineIntoKernel(FunctionSet pending, const llvm::Function& kernel) {
  // Callees go first, so that each call is inlined once and a cycle is seen at once.
  while (!pending.empty()) {
    const auto leaf = llvm::find_if(
        pending, [&](llvm::Function* function) { return callsTo(pending, *function).empty(); });
    if (leaf == pending.end()) {
      throw Error(CL_BUILD_PROGRAM_FAILURE, "A recursive function in {} uses an image.",
                  std::string_view(kernel.getName()));
    }
    llvm::Function* function = *leaf;
    pending.erase(leaf);
    for (llvm::User* user : llvm::to_vector(function->users())) {
      auto* call = llvm::dyn_cast<llvm::CallBase>(user);
      llvm::InlineFunctionInfo inlined;
      if (call == nullptr || !llvm::InlineFunction(*call, inlined).isSuccess()) {
        throw Error(CL_BUILD_PROGRAM_FAILURE, "{} uses an image and cannot be inlined.",
                    std::string_view(function->getName()));
      }
    }
    function->eraseFromParent();
  }
}

void promoteHandleVariables(llvm::Function& kernel) {
  std::vector<llvm::AllocaInst*> variables;
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (variable != nullptr && isHandle(variable->getAllocatedType()) &&
        llvm::isAllocaPromotable(variable)) {
      variables.push_back(variable);
    }
  }
  llvm::DominatorTree dominators(kernel);
  llvm::PromoteMemToReg(variables, dominators);
}

}  // namespace

bool exposeImageHandles(llvm::Function& kernel) {
  FunctionSet users = handleUsers(*kernel.getParent());
  if (!users.remove(&kernel)) return false;
  inlineIntoKernel(std::move(users), kernel);
  llvm::removeUnreachableBlocks(kernel);
  promoteHandleVariables(kernel);
  return true;
}

void eraseImageHandles(llvm::Function& kernel) {
  const auto dropUses = [](llvm::Value& handle) {
    handle.replaceAllUsesWith(llvm::PoisonValue::get(handle.getType()));
  };
  for (llvm::Argument& parameter : kernel.args()) {
    if (isHandle(parameter.getType())) dropUses(parameter);
  }
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(kernel))) {
    if (!isHandle(instruction.getType())) continue;
    dropUses(instruction);
    instruction.eraseFromParent();
  }
}

ImageHandle::ImageHandle(llvm::Value* value) { index_ = indexOf(value); }

// Mirrors the phis and selects that choose the handle with ones that choose its place in origins_.
llvm::Value* ImageHandle::indexOf(llvm::Value* value) {
  if (llvm::Value* known = indices_.lookup(value)) return known;
  llvm::IRBuilder<> builder(value->getContext());
  if (auto* phi = llvm::dyn_cast<llvm::PHINode>(value)) {
    builder.SetInsertPoint(phi);
    llvm::PHINode* index = builder.CreatePHI(builder.getInt32Ty(), phi->getNumIncomingValues());
    indices_[value] = index;
    for (llvm::BasicBlock* from : phi->blocks()) {
      index->addIncoming(indexOf(phi->getIncomingValueForBlock(from)), from);
    }
    return index;
  }
  if (auto* select = llvm::dyn_cast<llvm::SelectInst>(value)) {
    llvm::Value* whenTrue = indexOf(select->getTrueValue());
    llvm::Value* whenFalse = indexOf(select->getFalseValue());
    builder.SetInsertPoint(select);
    return indices_[value] = builder.CreateSelect(select->getCondition(), whenTrue, whenFalse);
  }
  if (llvm::isa<llvm::UndefValue>(value)) return builder.getInt32(0);
  llvm::Value* origin = originOf(value);
  if (!llvm::is_contained(origins_, origin)) origins_.push_back(origin);
  return builder.getInt32(llvm::find(origins_, origin) - origins_.begin());
}

llvm::Value* ImageHandle::select(llvm::IRBuilder<>& builder,
                                 llvm::function_ref<llvm::Value*(llvm::Value*)> describe) const {
  if (origins_.empty()) throw Error(CL_BUILD_PROGRAM_FAILURE, "A sampler is used uninitialised.");
  llvm::Value* chosen = describe(origins_.front());
  for (std::size_t place = 1; place < origins_.size(); ++place) {
    llvm::Value* other = describe(origins_[place]);
    chosen =
        builder.CreateSelect(builder.CreateICmpEQ(index_, builder.getInt32(place)), other, chosen);
  }
  return chosen;
}

}  // namespace cuttle
