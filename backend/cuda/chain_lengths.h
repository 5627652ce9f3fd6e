#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace cuttle {

inline constexpr std::size_t kLongestChain = 256;
inline constexpr std::size_t kLongestReadyChain = 3;  // A kernel between two signals.

// Cuts runs of kernels into graphs. A length that keeps coming back gets a graph of its own, and
// any other is made of powers of two.
class ChainLengths {
 public:
  // One thread at a time calls these two. Each run is noted once.
  void note(std::size_t run);
  [[nodiscard]] std::size_t firstPiece(std::size_t run) const;
  // The length must earn its graph again.
  void forget(std::size_t length) { sightings_[length] = 0; }

 private:
  std::array<std::atomic<std::uint8_t>, kLongestChain + 1> sightings_{};
  std::array<std::size_t, 6> recent_{};
  std::size_t doubt_ = 0;
  std::size_t launched_ = 0;
};

}  // namespace cuttle
