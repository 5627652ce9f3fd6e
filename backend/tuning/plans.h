#pragma once

// How a variant maps work-items to threads.

#include <optional>
#include <string>

#include "tuning/facts.h"

namespace cuttle::tuning {

inline constexpr std::uint32_t kMostBlockThreads = 1024;
inline constexpr std::uint32_t kMostBlockDepth = 64;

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

// "32x8x1/4x2x1" for block and items, "groups2/4x2x1" for groups and items, or "facts" for neither;
// then "/16" for an unroll depth, "+registers" and "+prefetch".
std::string toString(const Plan& plan);
std::optional<Plan> parsePlan(const std::string& text);

}  // namespace cuttle::tuning
