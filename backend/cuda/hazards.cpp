#include "hazards.h"

namespace cuttle {
namespace {

bool conflict(const Grid& earlier, const Grid& later) {
  if (!earlier.mayOverlap || !later.mayOverlap) return true;
  for (const Access& one : earlier.accesses) {
    for (const Access& other : later.accesses) {
      if ((one.writes || other.writes) && one.overlaps(other)) return true;
    }
  }
  return false;
}

}  // namespace

Web findDependencies(std::span<const Grid* const> grids) {
  Web web{Dependencies(grids.size())};
  std::array<std::uint64_t, kLargestWeb> ancestors{};
  std::array<std::size_t, kLargestWeb> depths{};
  for (std::size_t node = 0; node < grids.size(); ++node) {
    const Grid& grid = *grids[node];
    for (std::size_t earlier = node; earlier-- > 0;) {
      const std::uint64_t bit = std::uint64_t{1} << earlier;
      if ((ancestors[node] & bit) != 0) continue;
      if (!grid.isSignal && !conflict(*grids[earlier], grid)) continue;
      web.dependencies[node] |= bit;
      ancestors[node] |= bit | ancestors[earlier];
      depths[node] = std::max(depths[node], depths[earlier]);
    }
    if (grid.isSignal) continue;
    ++web.kernels;
    web.depth = std::max(web.depth, ++depths[node]);
  }
  return web;
}

}  // namespace cuttle
