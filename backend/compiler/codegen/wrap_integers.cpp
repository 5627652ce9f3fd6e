#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Dominators.h>

#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

// Whether the value is compared, in a test that can end the loop.
bool endsLoop(const Value& value, const Loop& loop) {
  SmallSetVector<const Value*, 8> tests;
  tests.insert(&value);
  for (std::size_t next = 0; next < tests.size(); ++next) {
    for (const User* user : tests[next]->users()) {
      const auto* branch = dyn_cast<BranchInst>(user);
      if (branch == nullptr) {
        if (isa<SExtInst, ZExtInst>(user) || user->getType()->isIntegerTy(1)) tests.insert(user);
        continue;
      }
      if (!loop.contains(branch)) continue;
      for (const BasicBlock* successor : successors(branch)) {
        if (!loop.contains(successor)) return true;
        // Clang joins the sides of && and || with a phi.
        for (const PHINode& phi : successor->phis()) {
          if (phi.getType()->isIntegerTy(1)) tests.insert(&phi);
        }
      }
    }
  }
  return false;
}

// `i += step`, in a loop that runs until i reaches some value.
bool isLoopCounterStep(const Instruction& step, const LoopInfo& loops) {
  if (step.getOpcode() != Instruction::Add && step.getOpcode() != Instruction::Sub) return false;
  const auto* counter = dyn_cast<PHINode>(step.getOperand(0));
  if (counter == nullptr || !is_contained(counter->incoming_values(), &step)) return false;
  const Loop* loop = loops.getLoopFor(counter->getParent());
  return loop != nullptr && (endsLoop(*counter, *loop) || endsLoop(step, *loop));
}

}  // namespace

void wrapIntegers(Function& function, bool isBeforeInlining) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  SmallPtrSet<const User*, 32> formsAddress;
  for (BasicBlock* block : post_order(&function)) {
    for (Instruction& instruction : reverse(*block)) {
      const bool hasUnseenUses =
          isBeforeInlining && isa<ReturnInst, CallInst, StoreInst>(instruction);
      if (isa<GetElementPtrInst>(instruction) || hasUnseenUses) {
        formsAddress.insert(&instruction);
      } else if (isa<OverflowingBinaryOperator, SExtInst>(instruction)) {
        if (all_of(instruction.users(), [&](User* user) { return formsAddress.contains(user); })) {
          formsAddress.insert(&instruction);
        } else if (!isLoopCounterStep(instruction, loops)) {
          instruction.dropPoisonGeneratingFlags();
        }
      }
    }
  }
}

}  // namespace cuttle::codegen
