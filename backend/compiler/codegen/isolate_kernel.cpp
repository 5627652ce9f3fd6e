#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "codegen/passes.h"
#include "frontend/reachability.h"

namespace cuttle::codegen {
namespace {

constexpr float kDivisionUlps = 2.5F;

void eraseUnreachable(Function& kernel) {
  const auto reached = reachableFrom(kernel);
  SmallVector<GlobalObject*> unused;
  for (GlobalObject& object : kernel.getParent()->global_objects()) {
    if (!reached.contains(&object)) unused.push_back(&object);
  }
  for (GlobalObject* object : unused) {
    if (auto* function = dyn_cast<Function>(object)) {
      function->deleteBody();
    } else if (auto* variable = dyn_cast<GlobalVariable>(object)) {
      variable->setInitializer(nullptr);
    }
  }
  for (GlobalObject* object : unused) {
    object->removeDeadConstantUsers();
    if (object->use_empty()) object->eraseFromParent();
  }
}

// The carry flag ties together statements that LLVM would take for independent.
void keepCarryChainInOrder(CallInst& call) {
  const StringRef text = assemblyText(call);
  const auto mentions = [&](const char* word) { return text.contains(word); };
  if (none_of(std::array{".cc", "addc", "subc", "madc"}, mentions)) return;
  const auto* old = cast<InlineAsm>(call.getCalledOperand());
  call.setCalledOperand(
      InlineAsm::get(old->getFunctionType(), text, old->getConstraintString(), true));
  call.setMemoryEffects(call.getMemoryEffects() | MemoryEffects::inaccessibleMemOnly());
  call.removeFnAttr(Attribute::WillReturn);
}

}  // namespace

void isolateKernel(Function& kernel, const CodeOptions& options) {
  llvm::Module& module = *kernel.getParent();
  eraseUnreachable(kernel);
  if (!kernel.use_empty()) {  // A PTX entry cannot be called.
    ValueToValueMapTy map;
    kernel.replaceAllUsesWith(CloneFunction(&kernel, map));
  }
  MDNode* accuracy = options.exactDivideSqrt
                         ? nullptr
                         : MDBuilder(module.getContext()).createFPMath(kDivisionUlps);
  for (Function* function : definedFunctions(module)) {
    for (Instruction& instruction : instructions(*function)) {
      if (instruction.getOpcode() == Instruction::FDiv &&
          instruction.getType()->getScalarType()->isFloatTy()) {
        instruction.setMetadata(LLVMContext::MD_fpmath, accuracy);
      } else if (auto* call = dyn_cast<CallInst>(&instruction)) {
        keepCarryChainInOrder(*call);
      }
    }
  }
}

}  // namespace cuttle::codegen
