#pragma once

// The driver's own kernels. Copies, fills and signals are kernels so that a whole batch is one
// chain of kernel nodes, which a graph runs fastest.

#include "lazy.h"
#include "operation.h"

namespace cuttle {

class CudaImage;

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
  [[nodiscard]] Grid fill(CudaImage& image, const Place& to, const Size3& extent,
                          std::span<const std::byte> pixel);
  [[nodiscard]] Grid nothing() const;

 private:
  static constexpr std::size_t kBlockThreads = 256;

  struct Box;
  [[nodiscard]] Grid gridOver(const Box& box, const Place& to, const Size3& extent,
                              std::size_t widestBlock = kBlockThreads) const;

  Context& context_;
  CUfunction signal_ = nullptr;
  CUfunction copy_ = nullptr;
  CUfunction fill_ = nullptr;
  std::array<Lazy<CUfunction>, CL_MEM_OBJECT_IMAGE1D_BUFFER - CL_MEM_OBJECT_IMAGE2D> imageFills_;
};

}  // namespace cuttle
