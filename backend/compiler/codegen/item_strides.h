#pragma once

#include "codegen/ir.h"

namespace cuttle::codegen {

// An estimate of how far each value moves from one work-item to the next along one dimension. It
// guides choices and proves nothing.
class ItemStrides {
 public:
  static constexpr std::int64_t kIrregular = std::int64_t{1} << 20;

  // `ids` are the values that move by one.
  ItemStrides(Function& function, ArrayRef<CallInst*> ids);

  // In bytes for a pointer.
  [[nodiscard]] std::int64_t of(const Value* value) const { return strides_.lookup(value); }

 private:
  [[nodiscard]] std::int64_t estimate(const Instruction& instruction) const;

  DenseMap<const Value*, std::int64_t> strides_;
};

struct WeightedAccess {
  Instruction* instruction;
  Value* pointer;
  std::uint32_t bytes;
  std::uint64_t weight;  // Grows with the depth of loops.
};
SmallVector<WeightedAccess> findAccesses(Function& function, ArrayRef<unsigned> spaces);

}  // namespace cuttle::codegen
