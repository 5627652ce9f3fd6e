// Work-items that do not cooperate may run in any order, so their instructions may alternate. That
// puts neighbouring loads, and neighbouring stores, side by side without any proof about aliasing.

#include "codegen/interleave.h"

namespace cuttle::codegen {
namespace {

class Interleaver {
 public:
  Interleaver(const Divergence& divergence, const Shape& items, ItemCopies copies)
      : divergence_(&divergence),
        items_(items),
        count_(items[0] * items[1] * items[2]),
        copies_(std::move(copies)) {}

  void run(Function& function, BasicBlock* restart) {
    SmallVector<Instruction*> originals;
    for (Instruction* instruction : collect(function)) {
      if (divergence_->masks.lookup(instruction) == 0) continue;
      const bool isSerial = divergence_->serialBlocks.contains(instruction->getParent());
      if (instruction->isTerminator() && !isSerial) continue;
      originals.push_back(instruction);
      if (!isSerial && !copies_.contains(instruction)) repeatInPlace(*instruction);
    }
    for (const SerialRegion& region : divergence_->regions) repeatRegion(region);
    for (const auto& [clone, item] : clones_) remap(*clone, item);
    for (const SerialRegion& region : divergence_->regions) chain(region);
    for (BranchInst* guard : divergence_->guards) requireAgreement(*guard, restart);

    for (Instruction* original : originals) original->dropAllReferences();
    for (Instruction* original : originals) original->eraseFromParent();
    for (const SerialRegion& region : divergence_->regions) {
      for (BasicBlock* block : region.blocks) block->eraseFromParent();
    }
  }

 private:
  // The first work-item that has the same value as `item`.
  [[nodiscard]] unsigned representative(unsigned item, DimensionMask mask) const {
    const Shape position = itemPosition(item, items_);
    const auto kept = [&](unsigned d) { return (mask >> d & 1) != 0 ? position[d] : 0; };
    return kept(0) + items_[0] * (kept(1) + items_[1] * kept(2));
  }

  Instruction* cloneFor(const Instruction& original, unsigned item) {
    Instruction* clone = original.clone();
    copies_[&original].push_back(clone);
    clones_.emplace_back(clone, item);
    return clone;
  }

  void repeatInPlace(Instruction& original) {
    for (const unsigned item : seq(count_)) {
      const unsigned first = representative(item, divergence_->masks.lookup(&original));
      if (first == item) {
        cloneFor(original, item)->insertBefore(original.getIterator());
      } else {
        Value* same = copies_[&original][first];
        copies_[&original].push_back(same);
      }
    }
  }

  void repeatRegion(const SerialRegion& region) {
    for (const unsigned item : seq(count_)) {
      for (BasicBlock* block : region.blocks) {
        auto* copy = BasicBlock::Create(block->getContext(), "", block->getParent(), region.entry);
        copies_[block].push_back(copy);
        for (const Instruction& original : *block) {
          cloneFor(original, item)->insertInto(copy, copy->end());
        }
      }
    }
  }

  Value* copyOf(Value* value, unsigned item) const {
    const auto found = copies_.find(value);
    return found != copies_.end() ? found->second[item] : value;
  }

  BasicBlock* copyOf(BasicBlock* block, unsigned item) const {
    return cast<BasicBlock>(copyOf(static_cast<Value*>(block), item));
  }

  void remap(Instruction& clone, unsigned item) const {
    for (Use& operand : clone.operands()) operand.set(copyOf(operand.get(), item));
    auto* phi = dyn_cast<PHINode>(&clone);
    if (phi == nullptr) return;
    for (const unsigned index : seq(phi->getNumIncomingValues())) {
      BasicBlock* from = phi->getIncomingBlock(index);
      const bool leavesRegion = any_of(
          divergence_->regions, [&](const SerialRegion& region) { return region.last == from; });
      if (!leavesRegion) phi->setIncomingBlock(index, copyOf(from, item));
    }
  }

  // Makes each work-item's copy of the region lead to the next one's.
  void chain(const SerialRegion& region) const {
    BasicBlock* after = region.last->getSingleSuccessor();
    BasicBlock* end = copyOf(region.last, count_ - 1);
    after->replacePhiUsesWith(region.last, end);
    // If another region follows at once, remapping has led to its last copy.
    end->getTerminator()->setSuccessor(0, after);
    for (const unsigned item : seq(count_ - 1)) {
      copyOf(region.last, item)->getTerminator()->setSuccessor(0, copyOf(region.entry, item + 1));
    }
    region.entry->replaceAllUsesWith(copyOf(region.entry, 0));
  }

  void requireAgreement(BranchInst& guard, BasicBlock* restart) const {
    Builder builder(&guard);
    Value* all = nullptr;
    Value* any = nullptr;
    const auto& conditions = copies_.at(guard.getCondition());
    for (Value* condition : SmallSetVector<Value*, 8>(from_range, conditions)) {
      all = all != nullptr ? builder.CreateAnd(all, condition) : condition;
      any = any != nullptr ? builder.CreateOr(any, condition) : condition;
    }
    // All true goes one way, none true the other.
    BasicBlock* block = guard.getParent();
    BasicBlock* whenFalse = guard.getSuccessor(1);
    auto* notAll = BasicBlock::Create(guard.getContext(), "", block->getParent(), whenFalse);
    Builder(notAll).CreateCondBr(any, restart, whenFalse);
    for (PHINode& phi : whenFalse->phis())
      phi.setIncomingBlock(phi.getBasicBlockIndex(block), notAll);
    guard.setCondition(all);
    guard.setSuccessor(1, notAll);
  }

  const Divergence* divergence_;
  Shape items_;
  unsigned count_;
  ItemCopies copies_;
  std::vector<std::pair<Instruction*, unsigned>> clones_;
};

}  // namespace

Shape itemPosition(unsigned item, const Shape& items) {
  return {item % items[0], item / items[0] % items[1], item / items[0] / items[1]};
}

void interleave(Function& function, const Divergence& divergence, const Shape& items,
                ItemCopies copies, BasicBlock* restart) {
  Interleaver(divergence, items, std::move(copies)).run(function, restart);
}

}  // namespace cuttle::codegen
