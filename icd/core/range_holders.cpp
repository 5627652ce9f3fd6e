#include "core/range_holders.h"

#include <algorithm>
#include <bit>

namespace cuttle::icd {

std::vector<RangeHolders::Gap> RangeHolders::missingFrom(std::size_t device, ByteRange range) {
  std::vector<Gap> gaps;
  auto run = std::prev(runs_.upper_bound(range.offset));
  for (std::size_t start = range.offset; start < range.end(); ++run) {
    const auto next = std::next(run);
    const std::size_t end = next == runs_.end() ? range.end() : std::min(next->first, range.end());
    if ((run->second >> device & 1) == 0) {
      gaps.push_back({{start, end - start}, std::size_t(std::countr_zero(run->second))});
    }
    start = end;
  }
  return gaps;
}

void RangeHolders::addHolder(std::size_t device, ByteRange range) {
  change(range, ~std::uint64_t{0}, std::uint64_t{1} << device);
}

void RangeHolders::setOnlyHolder(std::size_t device, ByteRange range) {
  change(range, 0, std::uint64_t{1} << device);
}

RangeHolders::Runs::iterator RangeHolders::splitAt(std::size_t offset) {
  return runs_.try_emplace(offset, std::prev(runs_.upper_bound(offset))->second).first;
}

void RangeHolders::change(ByteRange range, std::uint64_t keep, std::uint64_t add) {
  const auto first = splitAt(range.offset);
  const auto last = splitAt(range.end());
  for (auto run = first; run != last; ++run) run->second = (run->second & keep) | add;

  const auto stop = std::next(last);
  for (auto run = first; run != stop;) {
    const bool repeats = run != runs_.begin() && std::prev(run)->second == run->second;
    run = repeats ? runs_.erase(run) : std::next(run);
  }
}

}  // namespace cuttle::icd
