#pragma once

// The warps of one block, with their shared memory and barriers.

#include <array>
#include <memory>
#include <vector>

#include "run/warp.h"

namespace cuttle::ptx {

class Block {
 public:
  static constexpr U32 kBarriers = 16;

  Block(const Grid& grid, ResourceCache& resources);
  void start(U64 index);
  // Gives each warp a turn. Returns true when all have ended.
  bool run();
  void arrive(const BarrierArrival& arrival);

  [[nodiscard]] std::byte* shared() const { return shared_.data(); }

  Extent id{};
  U32 multiprocessor = 0;
  bool yielded = false;  // In the last round, a warp may have been waiting for another block.

 private:
  struct Barrier {
    U32 warps = 0;
    BarrierArrival totals;
  };
  struct Resident {
    std::unique_ptr<Warp> warp;
    bool atBarrier = false;
  };

  void giveTurn(Resident& resident);
  void completeIfFull(Barrier& barrier);

  const Grid& grid_;
  ResourceCache& resources_;
  Storage shared_;
  std::array<Barrier, kBarriers> barriers_{};
  U32 started_ = 0;
  U32 ended_ = 0;
  U32 waiting_ = 0;
  std::vector<Resident> residents_;
  // A warp that has ended lends its registers to the next, which finds them in the host's cache.
  std::vector<std::unique_ptr<Warp>> spare_;
};

}  // namespace cuttle::ptx
