#include <cuttle/trace.h>

#include <algorithm>
#include <format>

namespace cuttle::trace {

std::string describe(const Specialization& variant) {
  std::string words;
  const auto mention = [&](bool applies, const std::string& fact) {
    if (applies) words += (words.empty() ? "" : ", ") + fact;
  };
  const auto shape = [](const Shape& size) {
    return std::format("{}x{}x{}", size[0], size[1], size[2]);
  };
  const auto known = std::ranges::count_if(
      variant.arguments, [](const ArgumentFacts& argument) { return !argument.value.empty(); });
  mention(variant.wideIds, "64-bit ids");
  mention(variant.roomForThreads != 0, "fewer registers");
  mention(known > 0, std::format("known values: {}", known));
  mention(variant.localSize || variant.globalSize, "known sizes");
  mention(variant.disjointBuffers, "no aliasing");
  mention(variant.block.has_value(), "blocks of " + shape(variant.block.value_or(Shape{})));
  mention(variant.itemsPerThread != Shape{1, 1, 1},
          shape(variant.itemsPerThread) + " items a thread");
  mention(variant.groupsPerBlock > 1, std::format("{} groups a block", variant.groupsPerBlock));
  mention(variant.unrollDepth != 0, std::format("unrolled by {}", variant.unrollDepth));
  mention(words.empty() && variant != Specialization{}, "known buffer layout");
  return words;
}

}  // namespace cuttle::trace
