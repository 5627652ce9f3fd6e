#pragma once

// Random kernels without data races, however their buffers `in` and `out` overlap:
//
//   kernel void k(global const T* in, global T* out, global const T* table, long base,
//                 int width, int height, int turns, int a, uint b, long c, float f)
//
// Each item of a width by height range owns in[base + i] and out[i], and reads `table` freely.

#include <cstddef>
#include <random>
#include <string>

namespace cuttle::test {

inline constexpr std::size_t kTableElements = 4096;  // Enough for sides and turns up to 48.

struct RandomKernel {
  std::string source;
  std::size_t elementBytes = 0;
  bool isFloat = false;
  bool cooperates = false;
};

RandomKernel randomKernel(std::mt19937& random);

}  // namespace cuttle::test
