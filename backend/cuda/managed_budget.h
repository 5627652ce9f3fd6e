#pragma once

#include <cuttle/device.h>

#include <mutex>

namespace cuttle {

class Context;

// CUDA counts managed memory as free until the GPU touches it, and oversubscribing it can hang the
// GPU. So while there is any, it shares with the buffers what they could have had without it.
class ManagedBudget {
 public:
  explicit ManagedBudget(const Context& context) : context_(context) {}

  // False if there is no room. Pinned memory is not counted.
  [[nodiscard]] bool take(MemoryKind kind, std::size_t bytes);
  void giveBack(MemoryKind kind, std::size_t bytes);
  // The most that could be taken.
  [[nodiscard]] std::size_t left() const;

 private:
  [[nodiscard]] std::size_t unspent() const;

  const Context& context_;
  mutable std::mutex mutex_;
  std::size_t deviceBytes_ = 0;
  std::size_t managedBytes_ = 0;
  std::size_t room_ = 0;  // For both, as of the first managed block.
};

}  // namespace cuttle
