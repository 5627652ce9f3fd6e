// A load that follows a store waits for the store's own operands, and so for the loads before it.
// PTX cannot say that two buffers are apart, so the order must be right before it is written.

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>

#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

// A stretch of a block, whose loads gather in front of its first store.
class LoadWindow {
 public:
  LoadWindow(AAResults& aliases, std::uint64_t registers)
      : aliases_(&aliases), registers_(registers) {}

  void visit(Instruction& instruction) {
    auto* load = dyn_cast<LoadInst>(&instruction);
    auto* store = dyn_cast<StoreInst>(&instruction);
    if (load != nullptr && load->isSimple()) {
      if (load->getPointerAddressSpace() == kGlobalSpace) gather(*load);
    } else if (store != nullptr && store->isSimple() && stores_.size() < kMostStores) {
      if (!stores_.empty() || store->getPointerAddressSpace() == kGlobalSpace)
        stores_.push_back(store);
    } else if (instruction.mayHaveSideEffects()) {
      close();
    }
  }

 private:
  static constexpr std::size_t kMostStores = 128;
  static constexpr std::size_t kLongestAddress = 24;

  void close() {
    stores_.clear();
    taken_ = 0;
  }

  void gather(LoadInst& load) {
    if (stores_.empty()) return;
    taken_ += divideCeil(load.getDataLayout().getTypeStoreSize(load.getType()), 4);
    if (taken_ > registers_) return close();
    const MemoryLocation location = MemoryLocation::get(&load);
    const auto overwrites = [&](StoreInst* store) {
      return !aliases_->isNoAlias(MemoryLocation::get(store), location);
    };
    SmallSetVector<Instruction*, 8> moved;
    moved.insert(&load);
    if (any_of(stores_, overwrites) || !addOperands(moved)) return;
    auto ordered = moved.takeVector();
    sort(ordered, [](Instruction* a, Instruction* b) { return a->comesBefore(b); });
    for (Instruction* instruction : ordered)
      instruction->moveBefore(stores_.front()->getIterator());
  }

  // Adds what they need that lies inside the window. Fails if some of that cannot move.
  bool addOperands(SmallSetVector<Instruction*, 8>& moved) const {
    for (std::size_t next = 0; next < moved.size(); ++next) {
      for (Value* operand : moved[next]->operand_values()) {
        auto* part = dyn_cast<Instruction>(operand);
        if (part == nullptr || part->getParent() != stores_.front()->getParent() ||
            part->comesBefore(stores_.front())) {
          continue;
        }
        if (part->mayReadOrWriteMemory() || moved.size() == kLongestAddress) return false;
        moved.insert(part);
      }
    }
    return true;
  }

  AAResults* aliases_;
  std::uint64_t registers_;
  std::uint64_t taken_ = 0;
  SmallVector<StoreInst*> stores_;
};

}  // namespace

void hoistLoads(Function& kernel, FunctionAnalysisManager& analyses,
                const Specialization& specialization) {
  constexpr std::uint64_t kUsualRegisters = 16;
  constexpr std::uint64_t kSpareRegisters = 128;
  for (BasicBlock& block : kernel) {
    LoadWindow window(analyses.getResult<AAManager>(kernel),
                      specialization.spareRegisters ? kSpareRegisters : kUsualRegisters);
    for (Instruction& instruction : make_early_inc_range(block)) window.visit(instruction);
  }
}

}  // namespace cuttle::codegen
