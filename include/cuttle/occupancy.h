#pragma once

#include <cuttle/architecture.h>

#include <string_view>
#include <utility>

namespace cuttle {

struct Occupancy {
  std::uint32_t groupSize = 0;
  std::uint32_t percent = 0;  // Of the warps that a multiprocessor can hold.
  std::string_view limit;
};

// A group size of 0 asks for the smallest of those that do best.
inline Occupancy occupancyOf(const Multiprocessor& multiprocessor, std::uint32_t registers,
                             std::uint32_t sharedBytes, std::uint32_t groupSize) {
  constexpr std::uint32_t kLargestGroup = 1024;
  constexpr std::uint32_t kPartitions = 4;  // Each has its own registers, and holds whole warps.
  constexpr std::uint32_t kRegisterStep = 256;
  const auto stepsIn = [](std::uint32_t amount, std::uint32_t step) {
    return (std::max(amount, 1U) + step - 1) / step;
  };

  if (groupSize == 0) {
    Occupancy best = occupancyOf(multiprocessor, registers, sharedBytes, kWarpThreads);
    for (std::uint32_t size = 2 * kWarpThreads; size <= kLargestGroup; size += kWarpThreads) {
      const Occupancy next = occupancyOf(multiprocessor, registers, sharedBytes, size);
      if (next.percent > best.percent) best = next;
    }
    return best;
  }
  const std::uint32_t warps = stepsIn(groupSize, kWarpThreads);
  const std::uint32_t mostWarps = multiprocessor.threads / kWarpThreads;
  const std::uint32_t warpRegisters =
      stepsIn(registers * kWarpThreads, kRegisterStep) * kRegisterStep;
  const std::uint32_t sharedStep = multiprocessor.architecture >= 80 ? 128 : 256;
  const std::uint32_t sharedSteps =
      stepsIn(sharedBytes + multiprocessor.reservedSharedBytes(), sharedStep);
  using Limit = std::pair<std::uint32_t, std::string_view>;
  const auto [groups, limit] = std::ranges::min(
      {Limit{mostWarps / warps, mostWarps % warps == 0 ? "nothing" : "group size"},
       Limit{multiprocessor.registers / kPartitions / warpRegisters * kPartitions / warps,
             "registers"},
       Limit{multiprocessor.sharedBytes / sharedStep / sharedSteps, "local memory"},
       Limit{multiprocessor.blocks, "group size"}},
      {}, &Limit::first);
  return {groupSize, groups * warps * 100 / mostWarps, limit};
}

}  // namespace cuttle
