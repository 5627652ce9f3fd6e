#include "codegen/divergence.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace cuttle::codegen {
namespace {

using BlockSet = SmallSetVector<BasicBlock*, 8>;
using Masks = DenseMap<const Value*, DimensionMask>;

// Adds all that the set's blocks lead to, short of `stop`.
void addSuccessors(BlockSet& blocks, const BasicBlock* stop) {
  for (std::size_t next = 0; next < blocks.size(); ++next) {
    for (BasicBlock* successor : successors(blocks[next])) {
      if (successor != stop) blocks.insert(successor);
    }
  }
}

bool isVisibleWrite(const Instruction& instruction) {
  if (!instruction.mayHaveSideEffects()) return false;
  const auto* intrinsic = dyn_cast<IntrinsicInst>(&instruction);
  if (intrinsic != nullptr && intrinsic->isAssumeLikeIntrinsic()) return false;
  const Value* target = getLoadStorePointerOperand(&instruction);
  if (const auto* fill = dyn_cast<MemIntrinsic>(&instruction)) target = fill->getRawDest();
  return target == nullptr || !isa<AllocaInst>(getUnderlyingObject(target));
}

bool hasBarrier(const BasicBlock* block) {
  return any_of(*block, [](const Instruction& instruction) {
    const auto* call = dyn_cast<IntrinsicInst>(&instruction);
    return call != nullptr && call->getCalledFunction()->isConvergent();
  });
}

// Whether the result changes slowly or seldom, given that the operands do.
bool keepsNeighboursTogether(const Instruction& instruction) {
  constexpr std::uint64_t kShortestPeriod = 63;
  if (is_contained({Instruction::And, Instruction::URem, Instruction::SRem},
                   instruction.getOpcode())) {
    const auto* period = dyn_cast<ConstantInt>(instruction.getOperand(1));
    return period == nullptr || period->getValue().uge(kShortestPeriod);
  }
  if (isa<TruncInst>(instruction)) return !instruction.getType()->isIntegerTy(1);
  return isa<BinaryOperator, CastInst, ICmpInst, SelectInst, FreezeInst, MinMaxIntrinsic>(
             instruction) ||
         isPlaceholder(instruction);
}

class DivergenceFinder {
 public:
  DivergenceFinder(Function& function, const Masks& sources, bool allowsGuards)
      : function_(&function), allowsGuards_(allowsGuards) {
    result_.masks = sources;
    for (const DimensionMask mask : make_second_range(sources)) allDimensions_ |= mask;
  }

  std::optional<Divergence> run() && {
    while (true) {
      spreadMasks();
      DominatorTree dominators(*function_);
      BasicBlock* fork = findFork(LoopInfo(dominators));
      if (fork == nullptr) return std::move(result_);
      if (!addRegion(fork, dominators)) return std::nullopt;
    }
  }

 private:
  [[nodiscard]] bool isOwnToEachItem(const Instruction& instruction) const {
    if (result_.serialBlocks.contains(instruction.getParent())) return true;
    return isa<AllocaInst>(instruction) || instruction.isAtomic();
  }

  void spreadMasks() {
    const ReversePostOrderTraversal order(function_);
    for (bool changed = true; changed;) {
      changed = false;
      for (const BasicBlock* block : order) {
        for (const Instruction& instruction : *block) {
          const DimensionMask old = result_.masks.lookup(&instruction);
          DimensionMask mask = isOwnToEachItem(instruction) ? allDimensions_ : old;
          for (const Value* operand : instruction.operand_values()) {
            mask |= result_.masks.lookup(operand);
          }
          if (mask == old) continue;
          result_.masks[&instruction] = mask;
          changed = true;
        }
      }
    }
  }

  [[nodiscard]] bool itemsSeldomDisagree(const Value* condition, const Loop* loop) const {
    SmallSetVector<const Value*, 16> parts;
    parts.insert(condition);
    for (std::size_t next = 0; next < parts.size(); ++next) {
      if (result_.masks.lookup(parts[next]) == 0) continue;
      const auto* part = cast<Instruction>(parts[next]);
      // A counter that is compared with the id, as in `j != i`, passes between every two items.
      const auto sweeps = [&](const Value* side) {
        return loop != nullptr && result_.masks.lookup(side) == 0 && !loop->isLoopInvariant(side);
      };
      if (!keepsNeighboursTogether(*part) ||
          (isa<ICmpInst>(part) && any_of(part->operand_values(), sweeps)))
        return false;
      parts.insert_range(part->operand_values());
    }
    return true;
  }

  // The first block at whose end work-items may part, unless that is a guard.
  BasicBlock* findFork(const LoopInfo& loops) {
    BlockSet afterWrites;
    for (BasicBlock& block : *function_) {
      if (any_of(block, isVisibleWrite)) afterWrites.insert(&block);
    }
    addSuccessors(afterWrites, nullptr);
    result_.guards.clear();
    for (BasicBlock* block : ReversePostOrderTraversal(function_)) {
      Instruction* end = block->getTerminator();
      if (result_.serialBlocks.contains(block) || result_.masks.lookup(end) == 0) continue;
      auto* branch = dyn_cast<BranchInst>(end);
      const Loop* loop = loops.getLoopFor(block);
      if (!allowsGuards_ || branch == nullptr || afterWrites.contains(block) ||
          (loop != nullptr && loop->isLoopExiting(block)) ||
          !itemsSeldomDisagree(branch->getCondition(), loop)) {
        return block;
      }
      result_.guards.push_back(branch);
    }
    return nullptr;
  }

  // Grows the span from the end of `head` to the start of `join` until nothing enters it sideways.
  bool addRegion(BasicBlock* head, const DominatorTree& dominators) {
    const PostDominatorTree postDominators(*function_);
    BasicBlock* join = head;
    while (true) {
      join = postDominators.findNearestCommonDominator(join, head);
      if (join == head) join = postDominators.getNode(head)->getIDom()->getBlock();
      if (join == nullptr) return false;
      BlockSet inside(from_range, make_filter_range(successors(head),
                                                    [&](auto* next) { return next != join; }));
      addSuccessors(inside, join);
      BasicBlock* top = inside.contains(head) ? dominators[head]->getIDom()->getBlock() : head;
      for (BasicBlock* block : inside) {
        for (BasicBlock* before : predecessors(block)) {
          if (!inside.contains(before)) top = dominators.findNearestCommonDominator(top, before);
        }
      }
      if (any_of(inside, hasBarrier)) return false;
      if (top == head) {
        separateRegion(head, std::move(inside), join);
        return true;
      }
      head = top;
    }
  }

  void separateRegion(BasicBlock* head, BlockSet inside, BasicBlock* join) {
    SerialRegion region{.entry = head->splitBasicBlock(head->getTerminator())};
    region.blocks.insert(region.entry);
    region.blocks.insert_range(inside);
    const BlockSet leaving(from_range,
                           make_filter_range(predecessors(join), [&](BasicBlock* block) {
                             return region.blocks.contains(block);
                           }));
    region.last = SplitBlockPredecessors(join, leaving.getArrayRef(), ".last");
    region.blocks.insert(region.last);
    result_.serialBlocks.insert_range(region.blocks);
    erase_if(result_.regions,
             [&](const SerialRegion& inner) { return region.blocks.contains(inner.entry); });
    result_.regions.push_back(std::move(region));
  }

  Function* function_;
  bool allowsGuards_;
  DimensionMask allDimensions_ = 0;
  Divergence result_;
};

}  // namespace

std::optional<Divergence> analyzeDivergence(Function& function, const Masks& sources,
                                            bool allowsGuards) {
  return DivergenceFinder(function, sources, allowsGuards).run();
}

}  // namespace cuttle::codegen
