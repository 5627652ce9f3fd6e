// In `if (id == 0) s = 1; if (id == 1) s += 1;` a program counts on its warp's meeting again
// between the two. LLVM sees only that no work-item takes both branches, and would make them
// alternatives.

#include <llvm/Analysis/IteratedDominanceFrontier.h>
#include <llvm/Analysis/PostDominators.h>

#include "codegen/passes.h"

namespace cuttle::codegen {

void keepWarpOrder(Function& function) {
  SmallPtrSet<BasicBlock*, 8> exchanging;
  for (Instruction& instruction : instructions(function)) {
    if (isa<LoadInst, StoreInst>(instruction) && instruction.isVolatile() &&
        !instruction.isAtomic()) {
      exchanging.insert(instruction.getParent());
    }
  }
  if (exchanging.empty()) return;

  PostDominatorTree postDominators(function);
  ReverseIDFCalculator controlDependences(postDominators);
  controlDependences.setDefiningBlocks(exchanging);
  SmallVector<BasicBlock*> forks;
  controlDependences.calculate(forks);
  SmallPtrSet<BasicBlock*, 8> joins;
  for (BasicBlock* fork : forks) {
    BasicBlock* join = postDominators.getNode(fork)->getIDom()->getBlock();
    if (join == nullptr || !joins.insert(join).second) continue;
    // It becomes no instruction, but LLVM neither copies it nor branches around it.
    Builder builder(join, join->getFirstInsertionPt());
    builder.CreateIntrinsic(Intrinsic::sideeffect, {})->setConvergent();
  }
}

}  // namespace cuttle::codegen
