// NVIDIA's assembler (CUDA 13.0) drops the constant of an add.s16x2 when only one half of the sum
// is used. LLVM's back end makes such sums out of other operations too, so they are split in the
// PTX.

#include <format>

#include "codegen/passes.h"

namespace cuttle::codegen {

std::string splitPackedSums(StringRef ptx) {
  constexpr StringRef kPackedSum = "\n\tadd.s16x2 \t";
  std::string result;
  for (std::size_t at = 0; (at = ptx.find(kPackedSum)) != StringRef::npos;) {
    result += ptx.take_front(at);
    const auto [list, rest] = ptx.drop_front(at + kPackedSum.size()).split(';');
    const auto [sum, addends] = list.split(',');
    const auto [left, right] = addends.split(',');
    result += std::format(
        "\n\t{{ .reg .b16 %half<4>; mov.b32 {{%half0, %half1}},{}; mov.b32 {{%half2, %half3}},{};"
        " add.s16 %half0, %half0, %half2; add.s16 %half1, %half1, %half3;"
        " mov.b32 {}, {{%half0, %half1}}; }}",
        left.str(), right.str(), sum.str());
    ptx = rest;
  }
  return result.append(ptx);
}

}  // namespace cuttle::codegen
