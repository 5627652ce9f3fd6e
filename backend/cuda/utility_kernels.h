#pragma once

// The driver's own kernels. Copies, fills and signals are kernels so that a whole batch is one
// chain of kernel nodes, which a graph runs fastest.

#include "operation.h"

namespace cuttle {

inline constexpr std::size_t kSignalSlots = 4096;

class UtilityKernels {
 public:
  explicit UtilityKernels(Context& context);

  // Writes the GPU's time into slot `*counter % kSignalSlots` of `slots`, then counts one up. With
  // `publishes`, the host sees all earlier writes before it sees the time.
  [[nodiscard]] Grid signal(std::uint64_t counter, std::uint64_t slots, bool publishes) const;
  [[nodiscard]] Grid copy(const Place& from, const Place& to, const Size3& extent) const;
  // The pattern starts anew in each row.
  [[nodiscard]] Grid fill(const Place& to, const Size3& extent,
                          std::span<const std::byte> pattern) const;

 private:
  struct Box;
  [[nodiscard]] Grid gridOver(const Box& box, const Place& to, const Size3& extent) const;

  std::uint32_t multiprocessors_;
  CUfunction signal_ = nullptr;
  CUfunction copy_ = nullptr;
  CUfunction fill_ = nullptr;
};

}  // namespace cuttle
