#pragma once

#include <cuttle/device.h>

#include <map>
#include <mutex>
#include <optional>

#include "resource.h"
#include "timekeeping.h"

namespace cuttle {

class Context;

// Host work must not wait for commands: they may be behind it in its own stream.
enum class Waiting : std::uint8_t { Allowed, Forbidden };

// Keeps released memory of one kind for reuse: allocating is slow, and freeing waits for the GPU.
class MemoryPool {
 public:
  struct Block {
    std::uint64_t address = 0;
    std::size_t bytes = 0;
    Uses uses;
    Nanoseconds releasedAt = 0;
  };

  MemoryPool(Context& context, MemoryKind kind) : context_(context), kind_(kind) {}

  [[nodiscard]] Context& context() const { return context_; }
  [[nodiscard]] MemoryKind kind() const { return kind_; }

  Block take(std::size_t bytes, Waiting waiting);
  void giveBack(Block block);

  // Frees the blocks that were released before `time`, once their commands have finished. If it may
  // not wait for those, it keeps their blocks.
  void trim(Nanoseconds time, Waiting waiting = Waiting::Allowed);
  [[nodiscard]] bool holdsMemory() const;

 private:
  std::optional<Block> reuse(std::size_t bytes);
  Block allocate(std::size_t bytes, Waiting waiting);

  Context& context_;
  MemoryKind kind_;
  mutable std::mutex mutex_;
  std::multimap<std::size_t, Block> idle_;
  std::size_t idleBytes_ = 0;
};

// Whether a host pointer lies in pinned or shared memory of any device's pool.
std::optional<MemoryKind> kindOfHostMemory(const void* pointer);

}  // namespace cuttle
