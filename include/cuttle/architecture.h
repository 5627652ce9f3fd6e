#pragma once

// What a multiprocessor holds, for when there is no GPU to ask.

#include <algorithm>
#include <array>
#include <cstdint>

namespace cuttle {

inline constexpr std::uint32_t kWarpThreads = 32;

// From here on a kernel may be launched while the one before it ends, so each must wait for that.
inline constexpr std::uint32_t kFirstWithDependentLaunch = 90;

struct Multiprocessor {
  std::uint32_t architecture = 0;
  std::uint32_t threads = 0;
  std::uint32_t blocks = 0;
  std::uint32_t sharedBytes = 0;
  std::uint32_t registers = 65536;

  // The system keeps this much shared memory for each block.
  [[nodiscard]] std::uint32_t reservedSharedBytes() const { return architecture >= 80 ? 1024 : 0; }
  [[nodiscard]] std::uint32_t blockSharedBytes() const {
    return sharedBytes - reservedSharedBytes();
  }
};

// An architecture that is not listed counts as the listed one before it.
inline Multiprocessor multiprocessorOf(std::uint32_t architecture) {
  constexpr std::array<Multiprocessor, 10> kNewestFirst{{{120, 1536, 24, 100 << 10},
                                                         {110, 1536, 24, 228 << 10},
                                                         {90, 2048, 32, 228 << 10},
                                                         {89, 1536, 24, 100 << 10},
                                                         {87, 1536, 16, 164 << 10},
                                                         {86, 1536, 16, 100 << 10},
                                                         {80, 2048, 32, 164 << 10},
                                                         {75, 1024, 16, 64 << 10},
                                                         {70, 2048, 32, 96 << 10},
                                                         {0, 2048, 32, 48 << 10}}};
  return *std::ranges::find_if(kNewestFirst,
                               [&](const auto& row) { return row.architecture <= architecture; });
}

}  // namespace cuttle
