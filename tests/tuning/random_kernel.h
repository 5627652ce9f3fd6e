#pragma once

// Random kernels without data races, however their buffers `in` and `out` overlap:
//
//   kernel void k(global const T* in, global T* out, global const T* table, long base,
//                 int width, int height, int turns, int a, uint b, long c, float f,
//                 global uint* words, global uint* sums, local int* spare, RandomRecord record)
//
// Dimensions 1 and 2 of the range together are the height. Each item owns in[base + i], out[i] and
// kWordsPerItem of `words`, reads `table` freely, and updates `sums` atomically.
//
// -DEXACT leaves out approximations and fusing. With -DSPELLED_OUT too, the kernel itself computes
// the results that Cuttle gives to division by zero and to conversions that overflow.

#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>

namespace cuttle::test {

inline constexpr std::size_t kTableElements = 4096;  // Enough for sides and turns up to 40.
inline constexpr std::size_t kWordsPerItem = 8;
inline constexpr std::size_t kSumWords = 64;
inline constexpr std::size_t kSpareBytes = 4096;

struct RandomRecord {
  std::int32_t divisor;
  std::array<std::int16_t, 2> shorts;
  std::array<std::uint32_t, 4> list;
};

struct RandomKernel {
  std::string source;
  std::size_t elementBytes = 0;
  bool isFloat = false;
  bool cooperates = false;
};

RandomKernel randomKernel(std::mt19937& random);

}  // namespace cuttle::test
