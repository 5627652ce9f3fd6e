#include "tuning/plans.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <sstream>

namespace cuttle::tuning {
namespace {

constexpr std::uint32_t kWarp = 32;
constexpr std::uint32_t kMostBlockThreads = 1024;
constexpr std::uint32_t kMostBlockDepth = 64;
constexpr std::uint32_t kMostItemsPerThread = 64;
constexpr std::uint32_t kMostGroups = 64;
constexpr std::string_view kSpareRegistersWord = "+registers";
constexpr std::string_view kPrefetchWord = "+prefetch";
constexpr std::uint32_t kMostUnrollDepth = 128;
constexpr std::uint64_t kMostGridHeight = 65'535;
constexpr std::uint32_t kMostInstructions = 6000;  // In a thread's items together.
constexpr std::uint32_t kWideAccessBytes = 16;
// The threads that keep a multiprocessor busy, when each has loops to overlap and when it has not.
constexpr std::uint64_t kLoopingThreads = 200;
constexpr std::uint64_t kStreamingThreads = 1024;

class Planner {
 public:
  Planner(const TunedKernel& kernel, const RangeFacts& range)
      : traits_(kernel.generic.traits), range_(range), multiprocessors_(kernel.multiprocessors) {
    for (std::size_t d = 1; d < 3; ++d) {
      if (range.global[d] >= kWarp && scatter(d) + 0.2F < scatter(lanes_)) lanes_ = d;
    }
    across_ = lanes_ != 0 ? 0 : (range.global[1] > 1 || range.global[2] == 1 ? 1 : 2);
  }

  std::vector<Plan> first() {
    const std::uint32_t element = traits_.elementBytes != 0 ? traits_.elementBytes : 4;
    const std::uint32_t wide = std::max(1U, kWideAccessBytes / element);
    if (traits_.hasLoadLoops) {
      // Items in one thread share the loads that do not depend on their id.
      const bool flat = range_.global[across_] == 1;
      const std::uint32_t along = scatter(lanes_) < 0.25F || !flat ? 4 : 1;
      offer(along, sharesLoads(across_) ? 4 : 1);
      offer(2, 2);
      offer(1, 4);
    } else {
      offer(wide, scatter(lanes_) < 0.25F ? 1 : 4);
      offer(std::min(wide, 8U), wide > 4 ? 2 : 4);
      offer(1, 4);
      offer(2, 1);
    }
    offer(1, 1);
    plans_.emplace_back();
    return std::move(plans_);
  }

  std::vector<Plan> near(const Plan& centre) {
    const auto step = [&](Shape Plan::* part, std::size_t up, std::size_t down) {
      Plan plan = centre;
      if (up < 3) (plan.*part)[up] *= 2;
      if (down < 3) (plan.*part)[down] /= 2;
      if (fits(plan)) add(plan);
    };
    constexpr std::size_t kNone = 3;
    if (traits_.hasLoadLoops) {
      for (const std::uint32_t depth : {8, 32, 64}) add({centre.block, centre.items, depth});
    }
    if (!centre.reshapes()) return std::move(plans_);
    const std::size_t outer = centre.block[across_] > 1 ? across_ : lanes_;
    step(&Plan::items, lanes_, kNone);
    step(&Plan::items, across_, kNone);
    step(&Plan::block, outer, kNone);
    step(&Plan::block, kNone, outer);
    step(&Plan::block, across_, lanes_);
    step(&Plan::items, kNone, lanes_);
    step(&Plan::items, kNone, across_);
    step(&Plan::block, lanes_, across_);
    step(&Plan::items, 3 - lanes_ - across_, kNone);
    return std::move(plans_);
  }

 private:
  [[nodiscard]] float scatter(std::size_t d) const {
    return 1 - static_cast<float>(traits_.contiguousPercent[d] + traits_.sharedPercent[d]) / 100;
  }

  [[nodiscard]] bool sharesLoads(std::size_t d) const { return traits_.sharedPercent[d] >= 20; }

  [[nodiscard]] std::uint64_t threadsAlong(std::size_t d, const Shape& items) const {
    return (range_.global[d] + items[d] - 1) / items[d];
  }

  [[nodiscard]] bool compilesQuickly(const Shape& items) const {
    return volume(items) == 1 || volume(items) * traits_.instructions <= kMostInstructions;
  }

  [[nodiscard]] bool fits(const Plan& plan) const {
    if (!plan.isLegal() || volume(plan.block) < 8 || !compilesQuickly(plan.items)) return false;
    for (std::size_t d = 0; d < 3; ++d) {
      if (std::uint64_t{plan.block[d]} * plan.items[d] > std::bit_ceil(range_.global[d])) {
        return false;
      }
    }
    return true;
  }

  // As many of the wanted items as leave enough threads to fill the device.
  [[nodiscard]] Shape affordableItems(std::uint32_t along, std::uint32_t across) const {
    Shape items{1, 1, 1};
    items[lanes_] = std::min<std::uint64_t>(along, std::bit_floor(range_.global[lanes_]));
    items[across_] = std::min<std::uint64_t>(across, std::bit_floor(range_.global[across_]));
    const std::uint64_t needed =
        multiprocessors_ * (traits_.hasLoadLoops ? kLoopingThreads : kStreamingThreads);
    while (volume(items) > 1 &&
           (range_.items / volume(items) < needed || !compilesQuickly(items))) {
      items[items[across_] >= items[lanes_] ? across_ : lanes_] /= 2;
    }
    return items;
  }

  [[nodiscard]] Shape blockFor(const Shape& items) const {
    // Few threads go in small blocks, which reach more multiprocessors.
    const std::uint64_t threads = range_.items / volume(items);
    std::uint64_t left = traits_.hasLoadLoops ? 128 : 256;
    while (left > kWarp && threads / left < 2 * multiprocessors_) left /= 2;

    Shape block{1, 1, 1};
    const auto grow = [&](std::size_t d, std::uint64_t most) {
      if (d == 2) most = std::min<std::uint64_t>(most, kMostBlockDepth);
      for (; left > 1 && block[d] < std::min(most, threadsAlong(d, items)); left /= 2) {
        block[d] *= 2;
      }
    };
    // A warp runs along dimension 0 first, so a short side there turns it towards the next.
    const bool scattersBothWays = scatter(lanes_) >= 0.25F;
    grow(0, scattersBothWays ? 8 : (lanes_ == 0 ? kWarp : (traits_.hasLoadLoops ? 1 : 2)));
    grow(lanes_ == 0 ? across_ : lanes_, kMostBlockThreads);
    for (std::size_t d = 0; d < 3; ++d) grow(d, kMostBlockThreads);
    return block;
  }

  void offer(std::uint32_t along, std::uint32_t across) {
    const Shape items = affordableItems(along, across);
    add({blockFor(items), items});
  }

  void add(const Plan& plan) {
    if (std::ranges::find(plans_, plan) == plans_.end()) plans_.push_back(plan);
  }

  const KernelTraits& traits_;
  const RangeFacts& range_;
  std::uint64_t multiprocessors_;
  std::size_t lanes_ = 0;   // The dimension along which neighbours touch neighbouring memory.
  std::size_t across_ = 1;  // The next in importance.
  std::vector<Plan> plans_;
};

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
    return fmt::format("{}x{}x{}", sides[0], sides[1], sides[2]);
  };
  std::string text = "facts";
  if (plan.reshapes()) text = shape(plan.block) + "/" + shape(plan.items);
  if (plan.groups != 0) text = fmt::format("groups{}/{}", plan.groups, shape(plan.items));
  if (plan.unrollDepth != 0) text += fmt::format("/{}", plan.unrollDepth);
  if (plan.spareRegisters) text += kSpareRegistersWord;
  if (plan.prefetches) text += kPrefetchWord;
  return text;
}

std::optional<Plan> parsePlan(const std::string& text) {
  Plan plan{.spareRegisters = text.find(kSpareRegistersWord) != std::string::npos,
            .prefetches = text.find(kPrefetchWord) != std::string::npos};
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

std::vector<Plan> firstPlans(const TunedKernel& kernel, const RangeFacts& range) {
  if (kernel.generic.isReshapable) return Planner(kernel, range).first();
  if (kernel.generic.isCoarsenable && range.knowsLocal)
    return {Plan{.items = {2, 2, 1}, .groups = 2}, Plan{}};
  return {Plan{}};
}

std::vector<Plan> nearbyPlans(const TunedKernel& kernel, const RangeFacts& range,
                              const Plan& plan) {
  return Planner(kernel, range).near(plan);
}

}  // namespace cuttle::tuning
