#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>

#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

bool isCompared(const Value& value) {
  return any_of(value.users(), [](const User* user) {
    return isa<ICmpInst>(user) || (isa<SExtInst>(user) && isCompared(*user));
  });
}

// `i += step`, in a loop that tests i.
bool isLoopCounterStep(const Instruction& step) {
  if (step.getOpcode() != Instruction::Add && step.getOpcode() != Instruction::Sub) return false;
  const auto* counter = dyn_cast<PHINode>(step.getOperand(0));
  return counter != nullptr && is_contained(counter->incoming_values(), &step) &&
         (isCompared(*counter) || isCompared(step));
}

}  // namespace

void wrapIntegers(Function& function) {
  SmallPtrSet<const User*, 32> formsAddress;
  for (BasicBlock* block : post_order(&function)) {
    for (Instruction& instruction : reverse(*block)) {
      if (isa<GetElementPtrInst>(instruction)) {
        formsAddress.insert(&instruction);
      } else if (isa<OverflowingBinaryOperator, SExtInst>(instruction)) {
        if (all_of(instruction.users(), [&](User* user) { return formsAddress.contains(user); })) {
          formsAddress.insert(&instruction);
        } else if (!isLoopCounterStep(instruction)) {
          instruction.dropPoisonGeneratingFlags();
        }
      }
    }
  }
}

}  // namespace cuttle::codegen
