#include "chain_lengths.h"

#include <algorithm>
#include <bit>

namespace cuttle {
namespace {

constexpr std::uint8_t kEarnedGraph = 255;
constexpr std::size_t kMostDoubt = 24;
// A program with one short burst would spend longer making large graphs than they save it.
constexpr std::size_t kLongestFirstChain = 16;
constexpr std::size_t kLaunchesThatPayForANode = 16;

// Making a graph takes longer the more nodes it has, and saves only a few launches each time.
std::size_t sightingsWorthAGraph(std::size_t length) { return 3 + length / 16; }

}  // namespace

// Runs that a timer cuts have any length, and in time each recurs by chance. So every graph that is
// earned makes the next one harder to earn, which a program's own rhythm hardly notices.
void ChainLengths::note(std::size_t run) {
  launched_ += run;
  const std::size_t length = std::min(run, kLongestChain);
  if (length <= kLongestReadyChain || std::has_single_bit(length)) return;
  std::atomic<std::uint8_t>& seen = sightings_[length];
  if (seen != kEarnedGraph) {
    seen = std::ranges::contains(recent_, length) ? seen + 1 : 1;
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
  if (length <= kLongestReadyChain || sightings_[length] == kEarnedGraph) return length;
  const std::size_t paidFor = std::max(kLongestFirstChain, launched_ / kLaunchesThatPayForANode);
  return std::bit_floor(std::min(length, paidFor));
}

}  // namespace cuttle
