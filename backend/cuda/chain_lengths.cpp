#include "chain_lengths.h"

#include <algorithm>
#include <bit>

namespace cuttle {
namespace {

constexpr std::uint8_t kEarnedGraph = 255;
constexpr std::size_t kMostDoubt = 24;

bool needsNoEarning(std::size_t length) {
  return length <= kLongestReadyChain || std::has_single_bit(length);
}

// Making a graph takes longer the more nodes it has, and saves only a few launches each time.
std::size_t sightingsWorthAGraph(std::size_t length) { return 3 + length / 16; }

}  // namespace

// Runs that a timer cuts have any length, and in time each recurs by chance. So every graph that is
// earned makes the next one harder to earn, which a program's own rhythm hardly notices.
void ChainLengths::note(std::size_t run) {
  const std::size_t length = std::min(run, kLongestChain);
  if (needsNoEarning(length)) return;
  std::atomic<std::uint8_t>& seen = sightings_[length];
  if (seen != kEarnedGraph) {
    seen = std::ranges::count(recent_, length) > 0 ? seen + 1 : 1;
    if (seen >= sightingsWorthAGraph(length) + doubt_) {
      seen = kEarnedGraph;
      doubt_ = std::min(doubt_ + 2, kMostDoubt);
    }
  }
  std::shift_right(recent_.begin(), recent_.end(), 1);
  recent_.front() = length;
}

std::size_t ChainLengths::firstPiece(std::size_t run) const {
  const std::size_t length = std::min(run, kLongestChain);
  const bool hasGraph = needsNoEarning(length) || sightings_[length] == kEarnedGraph;
  return hasGraph ? length : std::bit_floor(length);
}

}  // namespace cuttle
