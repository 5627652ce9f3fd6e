#pragma once

// What a set of launches have in common, as a pattern that each new launch is checked against.

#include <cstdint>
#include <vector>

#include "tuning/tuner.h"

namespace cuttle::tuning {

// One launch, and what is found out about it once for all patterns.
struct Observation {
  Observation(const TunedKernel& kernel, const Launch& launch, const Size3& local);

  const Launch& launch;
  const Size3& local;
  std::uint64_t items = 1;
  bool narrowIds = true;
  bool zeroOffset = true;
  bool uniformGroups = true;
  bool smallBuffers = true;
  bool disjointBuffers = true;
};

// Eight bytes of the argument block, of which the masked bits are known.
struct KnownWord {
  std::uint64_t mask = 0;
  std::uint64_t bits = 0;
};

struct RangeFacts {
  // Of one launch. They describe the others too where the flags say so, and else guide guesses.
  Size3 global{};
  Size3 local{};
  std::uint64_t items = 0;

  bool knowsGlobal = false;
  bool knowsLocal = false;
  bool zeroOffset = false;
  bool smallBuffers = false;
  bool disjointBuffers = false;
  bool steady = false;  // No scalar or size has changed, so times compare across the whole run.
};

struct Facts {
  // All that is true of one launch.
  static Facts of(const TunedKernel& kernel, const Observation& seen);

  [[nodiscard]] bool holdFor(const Observation& seen) const;
  // Whether the same code is likely to be best for this launch.
  [[nodiscard]] bool resemble(const Observation& seen) const;
  // Keeps only what `other` knows too.
  void widen(const KernelInfo& info, const Facts& other);
  [[nodiscard]] Specialization specialization(const KernelInfo& info) const;

  RangeFacts range;
  std::vector<KnownWord> words;
};

constexpr std::size_t wordCount(const KernelInfo& info) { return (info.argumentBytes + 7) / 8; }

}  // namespace cuttle::tuning
