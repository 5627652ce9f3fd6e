#pragma once

// Which ways of mapping work-items to threads are worth a trial, most promising first.

#include <optional>
#include <string>
#include <vector>

#include "tuning/facts.h"

namespace cuttle::tuning {

struct Plan {
  Shape block{};  // Zeros keep the program's groups.
  Shape items{1, 1, 1};
  std::uint32_t unrollDepth = 0;
  std::uint32_t groups = 0;  // Not 0: a block runs this many of the program's groups, with `items`.
  bool spareRegisters = false;
  bool prefetches = false;

  [[nodiscard]] bool reshapes() const { return block[0] != 0; }
  // Whether CUDA can launch its block.
  [[nodiscard]] bool isLegal() const;
  bool operator==(const Plan&) const = default;
};

constexpr std::uint64_t volume(const auto& shape) {
  return std::uint64_t{shape[0]} * shape[1] * shape[2];
}

Specialization specialize(const TunedKernel& kernel, const Facts& facts, const Plan& plan);
// Whether CUDA's limits let a variant take a launch for which its facts hold.
bool canRun(const Variant& variant, const Observation& seen);

// "32x8x1/4x2x1", block then items, or "facts" for a plan that does not reshape; then "/16" if it
// sets the unroll depth.
std::string toString(const Plan& plan);
std::optional<Plan> parsePlan(const std::string& text);

// Guesses from the kernel's traits and the size of its launches. Never empty.
std::vector<Plan> firstPlans(const TunedKernel& kernel, const RangeFacts& range);
// The plans one step from `plan`.
std::vector<Plan> nearbyPlans(const TunedKernel& kernel, const RangeFacts& range, const Plan& plan);

}  // namespace cuttle::tuning
