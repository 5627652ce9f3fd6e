#pragma once

#include <llvm/ADT/MapVector.h>

#include "codegen/ir.h"

namespace cuttle::codegen {

// An address as base + unit * (sum of coefficient * term + index) + bytes. The part in parentheses
// is right modulo 2^32, whatever overflows in the original.
struct LinearAddress {
  Value* base = nullptr;
  std::uint32_t unit = 1;  // A power of two.
  SmallMapVector<Value*, std::uint32_t, 4> terms;
  std::int32_t index = 0;
  std::int64_t bytes = 0;

  [[nodiscard]] std::int64_t constantBytes() const { return std::int64_t{index} * unit + bytes; }
  // Of the address with `displacement` for its constant parts, and without the ignored terms.
  [[nodiscard]] Align alignment(const DataLayout& data, std::int64_t displacement,
                                function_ref<bool(Value*)> isIgnored = nullptr) const;
};

LinearAddress linearize(Value* pointer, const DataLayout& data);

}  // namespace cuttle::codegen
