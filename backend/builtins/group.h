#pragma once

// A work-item's place in its work-group and its warp. A sub-group is a warp.

#include "library.h"

#define WARP_SIZE 32U
// Lanes that a partial warp lacks count as having exited, so a mask may name them.
#define ALL_LANES 0xffffffffU

// The code generator defines these.
__attribute__((const)) size_t get_local_size(uint);
__attribute__((const)) size_t get_enqueued_local_size(uint);
__attribute__((const)) size_t get_local_linear_id();

__attribute__((const)) uint laneIndex() INTRINSIC("read.ptx.sreg.laneid");
void synchronizeBlock(uint barrier) INTRINSIC("barrier.cta.sync.aligned.all");

INLINE uint localIndex() { return uint(get_local_linear_id()); }
INLINE uint groupSize() {
  return uint(get_local_size(0)) * uint(get_local_size(1)) * uint(get_local_size(2));
}
INLINE uint warpIndex() { return localIndex() / WARP_SIZE; }
INLINE uint warpsFor(uint workItems) { return (workItems + WARP_SIZE - 1) / WARP_SIZE; }
INLINE bool hasWholeWarps() { return groupSize() % WARP_SIZE == 0; }
INLINE uint warpWidth() {
  return hasWholeWarps() ? WARP_SIZE : lesser(groupSize() - warpIndex() * WARP_SIZE, WARP_SIZE);
}
