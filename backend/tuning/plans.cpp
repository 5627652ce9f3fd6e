#include "tuning/plans.h"

#include <algorithm>
#include <format>
#include <numeric>
#include <sstream>

namespace cuttle::tuning {
namespace {

constexpr std::uint32_t kMostItemsPerThread = 64;
constexpr std::uint32_t kMostGroups = 64;
constexpr std::string_view kSpareRegistersWord = "+registers";
constexpr std::string_view kPrefetchWord = "+prefetch";
constexpr std::uint32_t kMostUnrollDepth = 128;
constexpr std::uint64_t kMostGridHeight = 65'535;

}  // namespace

bool Plan::isLegal() const {
  const auto within = [](const Shape& shape, std::uint32_t most) {
    return std::ranges::max(shape) <= most && volume(shape) >= 1 && volume(shape) <= most;
  };
  return (!reshapes() || (within(block, kMostBlockThreads) && block[2] <= kMostBlockDepth)) &&
         within(items, kMostItemsPerThread) && groups <= kMostGroups &&
         unrollDepth <= kMostUnrollDepth;
}

Specialization specialize(const TunedKernel& kernel, const Facts& facts, const Plan& plan) {
  Specialization result = facts.specialization(kernel.info);
  if (plan.reshapes() && kernel.generic.isReshapable) {
    result.block = plan.block;
    result.itemsPerThread = plan.items;
  } else if (plan.groups != 0 && kernel.generic.isCoarsenable && result.localSize) {
    result.groupsPerBlock = plan.groups;
    result.block = result.localSize;
    for (std::size_t d = 0; d < 3; ++d) {
      result.itemsPerThread[d] = std::gcd(plan.items[d], (*result.localSize)[d]);
      (*result.block)[d] /= result.itemsPerThread[d];
    }
  }
  result.spareRegisters = plan.spareRegisters;
  result.prefetches = plan.prefetches;
  result.unrollDepth = plan.unrollDepth;
  return result;
}

bool canRun(const Variant& variant, const Observation& seen) {
  const Specialization& assumed = variant.specialization;
  if (!assumed.block) return volume(seen.local) <= variant.maxBlockThreads;
  const auto fitsGrid = [&](std::size_t d) {
    return seen.launch.range.global[d] <=
           kMostGridHeight * (*assumed.block)[d] * assumed.itemsPerThread[d];
  };
  return volume(*assumed.block) <= variant.maxBlockThreads && fitsGrid(1) && fitsGrid(2);
}

std::string toString(const Plan& plan) {
  const auto shape = [](const Shape& sides) {
    return std::format("{}x{}x{}", sides[0], sides[1], sides[2]);
  };
  std::string text = "facts";
  if (plan.reshapes()) text = shape(plan.block) + "/" + shape(plan.items);
  if (plan.groups != 0) text = std::format("groups{}/{}", plan.groups, shape(plan.items));
  if (plan.unrollDepth != 0) text += std::format("/{}", plan.unrollDepth);
  if (plan.spareRegisters) text += kSpareRegistersWord;
  if (plan.prefetches) text += kPrefetchWord;
  return text;
}

std::optional<Plan> parsePlan(const std::string& text) {
  Plan plan{.spareRegisters = text.contains(kSpareRegistersWord),
            .prefetches = text.contains(kPrefetchWord)};
  std::string digits = text;
  std::ranges::replace_if(digits, [](char letter) { return letter < '0' || letter > '9'; }, ' ');
  std::istringstream numbers(digits);
  const auto read = [&](Shape& shape) { numbers >> shape[0] >> shape[1] >> shape[2]; };
  if (!text.starts_with("facts")) {
    if (text.starts_with("groups")) {
      numbers >> plan.groups;
    } else {
      read(plan.block);
    }
    read(plan.items);
  }
  numbers >> plan.unrollDepth;
  return plan.isLegal() && text == toString(plan) ? std::optional(plan) : std::nullopt;
}

}  // namespace cuttle::tuning
