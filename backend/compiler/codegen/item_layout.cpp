#include "codegen/item_strides.h"
#include "codegen/launch.h"
#include "codegen/linear_address.h"
#include "codegen/passes.h"

namespace cuttle::codegen {

// Items side by side pay when their accesses merge into wide ones. When they cannot, for want of
// alignment, only the strided layout keeps a warp's accesses together.
ItemLayout chooseItemLayout(Function& kernel, const Specialization& specialization) {
  constexpr std::int64_t kWidestMergedStride = 32;
  const std::uint32_t items = specialization.itemsPerThread[0];
  if (items == 1) return ItemLayout::Adjacent;
  const auto ids = findThreadIds(*kernel.getParent(), 0);
  const ItemStrides strides(kernel, ids);
  const auto movesWithItem = [&](Value* term) { return strides.of(term) != 0; };
  // Strided items leave whole warps on one side of a test such as `lane < 64`.
  const auto partsItems = [&](BasicBlock& block) { return movesWithItem(block.getTerminator()); };
  if (specialization.groupsPerBlock != 0 && any_of(kernel, partsItems)) return ItemLayout::Strided;
  std::int64_t votes = 0;
  for (const WeightedAccess& access : findAccesses(kernel, {kGlobalSpace, kSharedSpace})) {
    const std::int64_t stride = std::abs(strides.of(access.pointer));
    if (stride == 0 || stride > kWidestMergedStride) continue;
    const LinearAddress address = linearize(access.pointer, kernel.getDataLayout());
    const bool isLinear = all_of(make_first_range(address.terms), [&](Value* term) {
      return !movesWithItem(term) || is_contained(ids, term);
    });
    if (!isLinear) continue;
    const Align wanted = commonAlignment(Align(kWidestAccessBytes), stride * items);
    const bool merges = wanted > access.bytes &&
                        address.alignment(kernel.getDataLayout(), 0, movesWithItem) >= wanted;
    votes += (merges ? 1 : -1) * static_cast<std::int64_t>(access.weight);
  }
  return votes >= 0 ? ItemLayout::Adjacent : ItemLayout::Strided;
}

}  // namespace cuttle::codegen
