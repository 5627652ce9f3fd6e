#include <algorithm>
#include <queue>
#include <utility>

#include "load/builder.h"

namespace cuttle::ptx {
namespace {

// Positions count steps in their final order.
struct Interval {
  U32 first = 0;
  U32 last = 0;
};

struct Lifetime : Interval {
  bool used = false;
  bool withinBlock = false;  // Written before it is read, and only named in one block.
};

std::vector<Lifetime> findLifetimes(const std::vector<BasicBlock>& blocks,
                                    const std::vector<BlockId>& order, std::size_t registers) {
  constexpr U32 kNotPlaced = ~U32{0};
  std::vector<Lifetime> lifetimes(registers);
  std::vector<U32> starts(blocks.size(), kNotPlaced);
  std::vector<Interval> loops;  // Overlapping ones are merged.
  U32 position = 0;
  for (const BlockId id : order) {
    starts[id] = position;
    const auto mention = [&](Slot slot, bool written) {
      if (isConstant(slot)) return;
      Lifetime& lifetime = lifetimes[slot / 2];
      if (!lifetime.used) lifetime = {{position, position}, true, written};
      lifetime.last = position;
      if (lifetime.first < starts[id]) lifetime.withinBlock = false;
    };
    for (const Step& step : blocks[id].steps) {
      for (const Slot input : step.inputs) mention(input, false);
      mention(step.result, true);
      ++position;
    }
    for (const BlockId successor : blocks[id].successors) {
      if (starts[successor] == kNotPlaced) continue;
      Interval loop{starts[successor], position - 1};
      for (; !loops.empty() && loops.back().last >= loop.first; loops.pop_back()) {
        loop.first = std::min(loop.first, loops.back().first);
      }
      loops.push_back(loop);
    }
  }

  const auto widen = [&](U32 at, U32 Interval::* end) {
    const auto loop = std::ranges::lower_bound(loops, at, {}, &Interval::last);
    return loop != loops.end() && loop->first <= at ? (*loop).*end : at;
  };
  for (Lifetime& lifetime : lifetimes) {
    if (!lifetime.used || lifetime.withinBlock) continue;
    lifetime.first = widen(lifetime.first, &Interval::first);
    lifetime.last = widen(lifetime.last, &Interval::last);
  }
  return lifetimes;
}

}  // namespace

U32 allocateRows(std::vector<BasicBlock>& blocks, const std::vector<BlockId>& order,
                 const std::vector<Row>& registers) {
  const std::vector<Lifetime> lifetimes = findLifetimes(blocks, order, registers.size());
  std::vector<U32> byStart;
  for (U32 id = 0; id < registers.size(); ++id) {
    if (lifetimes[id].used) byStart.push_back(id);
  }
  std::ranges::sort(byStart, {}, [&](U32 id) { return lifetimes[id].first; });

  // Only rows of one kind are shared, so that a lane never writes another lane's cell.
  std::vector<Slot> offsets(registers.size());
  U32 bytes = 0;
  for (const Row row : {Row::Wide, Row::Narrow, Row::Predicate}) {
    using Lease = std::pair<U32, Slot>;
    std::priority_queue<Lease, std::vector<Lease>, std::greater<>> leases;
    std::vector<Slot> vacant;
    for (const U32 id : byStart) {
      if (registers[id] != row) continue;
      for (; !leases.empty() && leases.top().first < lifetimes[id].first; leases.pop()) {
        vacant.push_back(leases.top().second);
      }
      if (vacant.empty()) vacant.push_back(std::exchange(bytes, bytes + rowBytes(row)));
      offsets[id] = vacant.back();
      vacant.pop_back();
      leases.emplace(lifetimes[id].last, offsets[id]);
    }
  }

  const auto place = [&](Slot& slot) {
    if (!isConstant(slot)) slot = offsets[slot / 2];
  };
  for (const BlockId id : order) {
    for (Step& step : blocks[id].steps) {
      place(step.result);
      std::ranges::for_each(step.inputs, place);
    }
  }
  return bytes;
}

}  // namespace cuttle::ptx
