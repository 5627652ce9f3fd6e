#include "tuning/guesses.h"

#include <cuttle/architecture.h>

#include <algorithm>
#include <bit>

namespace cuttle::tuning {
namespace {

constexpr std::uint32_t kSmallestBlock = 8;
constexpr std::uint32_t kMostSearchedItems = 32;
// In a thread's items together: of a first guess, which a program may wait for, and of later plans.
constexpr std::uint64_t kMostGuessedInstructions = 6000;
constexpr std::uint64_t kMostSearchedInstructions = 24'000;
constexpr std::uint32_t kWideAccessBytes = 16;
// The threads that keep a multiprocessor busy, when each has loops to overlap and when it has not.
constexpr std::uint64_t kLoopingThreads = 200;
constexpr std::uint64_t kStreamingThreads = 1024;
// A multiprocessor has 128 registers for each of this many threads.
constexpr std::uint64_t kRoomyThreads = 512;
constexpr float kScattered = 0.25F;
constexpr std::size_t kNoDimension = 3;

class Planner {
 public:
  Planner(const TunedKernel& kernel, const RangeFacts& range)
      : traits_(kernel.generic.traits),
        range_(range),
        multiprocessors_(kernel.multiprocessors),
        reshapes_(kernel.generic.isReshapable),
        coarsens_(kernel.generic.isCoarsenable && range.knowsLocal) {
    for (std::size_t d = 1; d < 3; ++d) {
      if (reshapes_ && range.global[d] >= kWarpThreads && scatter(d) + 0.2F < scatter(lanes_))
        lanes_ = d;
    }
    across_ = lanes_ != 0 ? 0 : (range.global[1] > 1 || range.global[2] == 1 ? 1 : 2);
  }

  std::vector<Plan> first() {
    if (reshapes_) offerShapes();
    if (coarsens_) {
      offerCoarsening(8);
      offerCoarsening(2);
    }
    add({});
    return std::move(plans_);
  }

  std::vector<Plan> near(const Plan& centre) {
    const bool waitsForLoads = traits_.hasLoadLoops && leavesRoom(centre.items);
    if (waitsForLoads) varyLoops(centre);
    if (centre.reshapes()) varyShape(centre);
    if (coarsens_) varyCoarsening(centre);
    if (traits_.hasLoadLoops) varyLoops(centre);
    return std::move(plans_);
  }

 private:
  void offerShapes() {
    const std::uint32_t element = traits_.elementBytes != 0 ? traits_.elementBytes : 4;
    const std::uint32_t wide = std::max(1U, kWideAccessBytes / element);
    if (traits_.hasLoadLoops) {
      // Items in one thread share the loads that do not depend on their id.
      const bool flat = range_.global[across_] == 1;
      const std::uint32_t along =
          !flat || (scatter(lanes_) < kScattered && sharesLoads(lanes_)) ? 4 : 1;
      offer(along, sharesLoads(across_) ? 4 : 1);
      offer(2, 2);
      offer(1, 4);
    } else {
      offer(wide, scatter(lanes_) < kScattered ? 1 : 4);
      offer(std::min(wide, 8U), wide > 4 ? 2 : 4);
      offer(1, 4);
      offer(2, 1);
    }
    offer(1, 1);
  }

  void offer(std::uint32_t along, std::uint32_t across) {
    Shape items{1, 1, 1};
    items[lanes_] = std::min<std::uint64_t>(along, std::bit_floor(range_.global[lanes_]));
    items[across_] = std::min<std::uint64_t>(across, std::bit_floor(range_.global[across_]));
    while (volume(items) > 1 && !isAffordable(items)) {
      items[items[across_] >= items[lanes_] ? across_ : lanes_] /= 2;
    }
    add({.block = blockFor(items),
         .items = items,
         .spareRegisters = traits_.hasLoadLoops && leavesRoom(items)});
  }

  void offerCoarsening(std::uint32_t mostItems) {
    constexpr std::uint32_t kGroupsInTurn = 4;
    constexpr std::uint64_t kResidentBlocks = 32;
    Plan plan{.groups = 1};
    for (const std::size_t d : {lanes_, across_, lanes_, across_, lanes_}) {
      Plan larger = plan;
      larger.items[d] *= 2;
      if (volume(larger.items) <= mostItems && fits(larger) && isAffordable(larger.items))
        plan = larger;
    }
    // Short groups can end faster than the GPU starts blocks.
    const std::uint64_t blocks = range_.items / volume(range_.local) / kGroupsInTurn;
    if (!traits_.hasLoadLoops && blocks >= 4 * kResidentBlocks * multiprocessors_)
      plan.groups = kGroupsInTurn;
    if (fits(plan)) add(plan);
  }

  void varyLoops(const Plan& centre) {
    Plan plan = centre;
    plan.spareRegisters = !centre.spareRegisters;
    add(plan);
    plan = centre;
    plan.prefetches = !centre.prefetches;
    if (leavesRoom(centre.items)) add(plan);
    for (const std::uint32_t depth : {8, 32}) {
      plan = centre;
      plan.unrollDepth = depth;
      add(plan);
    }
  }

  void varyShape(const Plan& centre) {
    const std::size_t outer = centre.block[across_] > 1 ? across_ : lanes_;
    step(centre, &Plan::items, lanes_, kNoDimension);
    step(centre, &Plan::items, across_, kNoDimension);
    step(centre, &Plan::block, kNoDimension, outer);
    step(centre, &Plan::block, outer, kNoDimension);
    step(centre, &Plan::block, across_, lanes_);
    step(centre, &Plan::items, kNoDimension, lanes_);
    step(centre, &Plan::items, kNoDimension, across_);
    step(centre, &Plan::block, lanes_, across_);
    step(centre, &Plan::items, 3 - lanes_ - across_, kNoDimension);
  }

  void varyCoarsening(Plan centre) {
    centre.groups = std::max(centre.groups, 1U);
    step(centre, &Plan::items, lanes_, kNoDimension);
    step(centre, &Plan::items, across_, kNoDimension);
    step(centre, &Plan::items, kNoDimension, lanes_);
    step(centre, &Plan::items, across_, lanes_);
    for (const std::uint32_t groups : {centre.groups * 4, centre.groups / 4}) {
      Plan plan = centre;
      plan.groups = groups;
      if (groups != 0 && fits(plan)) add(plan);
    }
  }

  // Doubles one side of the block or the items, and halves another.
  void step(Plan plan, Shape Plan::* part, std::size_t up, std::size_t down) {
    if (up != kNoDimension) (plan.*part)[up] *= 2;
    if (down != kNoDimension) (plan.*part)[down] /= 2;
    if (fits(plan)) add(plan);
  }

  [[nodiscard]] float scatter(std::size_t d) const {
    return 1 - static_cast<float>(traits_.contiguousPercent[d] + traits_.sharedPercent[d]) / 100;
  }

  [[nodiscard]] bool sharesLoads(std::size_t d) const { return traits_.sharedPercent[d] >= 20; }

  [[nodiscard]] bool isWithin(const Shape& items, std::uint64_t instructions) const {
    return volume(items) == 1 || volume(items) * traits_.instructions <= instructions;
  }

  // Whether enough threads are left to fill the device.
  [[nodiscard]] bool isAffordable(const Shape& items) const {
    const std::uint64_t needed = traits_.hasLoadLoops ? kLoopingThreads : kStreamingThreads;
    return range_.items / volume(items) >= multiprocessors_ * needed &&
           isWithin(items, kMostGuessedInstructions);
  }

  [[nodiscard]] bool leavesRoom(const Shape& items) const {
    return range_.items / volume(items) <= multiprocessors_ * kRoomyThreads;
  }

  [[nodiscard]] bool fits(const Plan& plan) const {
    const std::uint64_t items = volume(plan.items);
    if (!plan.isLegal() || items > kMostSearchedItems ||
        !isWithin(plan.items, kMostSearchedInstructions))
      return false;
    for (std::size_t d = 0; d < 3; ++d) {
      if (plan.reshapes()
              ? std::uint64_t{plan.block[d]} * plan.items[d] > std::bit_ceil(range_.global[d])
              : range_.local[d] % plan.items[d] != 0) {
        return false;
      }
    }
    if (plan.reshapes()) return volume(plan.block) >= kSmallestBlock;
    return items == 1 ? plan.groups > 1 : volume(range_.local) / items % kWarpThreads == 0;
  }

  [[nodiscard]] Shape blockFor(const Shape& items) const {
    // Few threads go in small blocks, which reach more multiprocessors.
    const std::uint64_t threads = range_.items / volume(items);
    std::uint64_t left = traits_.hasLoadLoops ? 128 : 256;
    const bool walksRows = traits_.hasLoadLoops && scatter(lanes_) >= kScattered / 2;
    while (left > (walksRows ? kSmallestBlock : kWarpThreads) &&
           threads / left < 2 * multiprocessors_)
      left /= 2;

    Shape block{1, 1, 1};
    const auto grow = [&](std::size_t d, std::uint64_t most) {
      if (d == 2) most = std::min<std::uint64_t>(most, kMostBlockDepth);
      most = std::min(most, (range_.global[d] + items[d] - 1) / items[d]);
      for (; left > 1 && block[d] < most; left /= 2) block[d] *= 2;
    };
    // A warp runs along dimension 0 first, so a short side there turns it towards the next.
    const std::uint32_t turnedSide = traits_.hasLoadLoops ? 1 : 2;
    grow(0, scatter(lanes_) >= kScattered ? 8 : (lanes_ == 0 ? kWarpThreads : turnedSide));
    grow(lanes_ == 0 ? across_ : lanes_, kMostBlockThreads);
    for (std::size_t d = 0; d < 3; ++d) grow(d, kMostBlockThreads);
    return block;
  }

  void add(const Plan& plan) {
    if (!std::ranges::contains(plans_, plan)) plans_.push_back(plan);
  }

  const KernelTraits& traits_;
  const RangeFacts& range_;
  std::uint64_t multiprocessors_;
  bool reshapes_;
  bool coarsens_;
  std::size_t lanes_ = 0;   // The dimension along which neighbours touch neighbouring memory.
  std::size_t across_ = 1;  // The next in importance.
  std::vector<Plan> plans_;
};

}  // namespace

std::vector<Plan> firstPlans(const TunedKernel& kernel, const RangeFacts& range) {
  return Planner(kernel, range).first();
}

std::vector<Plan> nearbyPlans(const TunedKernel& kernel, const RangeFacts& range,
                              const Plan& plan) {
  return Planner(kernel, range).near(plan);
}

}  // namespace cuttle::tuning
