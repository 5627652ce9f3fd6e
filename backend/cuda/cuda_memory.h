#pragma once

#include <cuttle/device.h>

#include "memory_pool.h"
#include "resource.h"

namespace cuttle {

// A block of a pool, which goes back to it together with its unfinished uses.
class CudaMemory final : public Memory, public Resource {
 public:
  CudaMemory(MemoryPool& pool, std::size_t bytes, Waiting waiting = Waiting::Allowed)
      : pool_(pool), block_(pool.take(bytes, waiting)) {}
  // Memory of another owner's, of the pool's kind. `giveBack` gets its uses, in the pool's place.
  CudaMemory(MemoryPool& pool, std::uint64_t address, std::function<void(const Uses&)> giveBack)
      : pool_(pool), block_{address}, giveBack_(std::move(giveBack)) {}
  ~CudaMemory() override {
    if (giveBack_) {
      giveBack_(uses());
      return;
    }
    for (const Use& use : uses()) addUse(block_.uses, use);
    pool_.giveBack(std::move(block_));
  }
  CudaMemory(const CudaMemory&) = delete;
  CudaMemory& operator=(const CudaMemory&) = delete;

  [[nodiscard]] std::uint64_t address() const override { return block_.address; }
  [[nodiscard]] std::vector<Milestone> users() const override {
    Uses all = uses();
    for (const Use& use : inheritedUses()) addUse(all, use);
    return unfinishedOf(all);
  }

  [[nodiscard]] std::byte* host() const { return reinterpret_cast<std::byte*>(block_.address); }
  [[nodiscard]] MemoryPool& pool() const { return pool_; }
  // Commands of the block's last owner, which a use on another stream must wait for.
  [[nodiscard]] const Uses& inheritedUses() const { return block_.uses; }
  // For memory that its other owner has moved.
  void relocate(std::uint64_t address) { block_.address = address; }

 private:
  MemoryPool& pool_;
  MemoryPool::Block block_;
  std::function<void(const Uses&)> giveBack_;
};

}  // namespace cuttle
