// Multiplies two matrices in tiles of local memory, and checks the product on the host.

#include <array>
#include <cstdio>

#include "example.h"

namespace {

constexpr std::size_t kSize = 96;
constexpr std::array<std::size_t, 2> kTile{16, 16};

constexpr const char* kSource = R"(
#define TILE 16
kernel void multiply(global const float* a, global const float* b, global float* c, int n) {
  local float tileA[TILE][TILE], tileB[TILE][TILE];
  int x = get_local_id(0), y = get_local_id(1);
  int column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int start = 0; start < n; start += TILE) {
    tileA[y][x] = a[row * n + start + x];
    tileB[y][x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; ++k) sum += tileA[y][k] * tileB[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = sum;
})";

// Small whole numbers, so that the product is exact in any order.
std::vector<float> makeMatrix(std::size_t period) {
  std::vector<float> matrix(kSize * kSize);
  for (std::size_t i = 0; i < matrix.size(); ++i) matrix[i] = static_cast<float>(i % period) - 4;
  return matrix;
}

std::vector<float> multiplyOnHost(const std::vector<float>& a, const std::vector<float>& b) {
  std::vector<float> c(a.size());
  for (std::size_t row = 0; row < kSize; ++row) {
    for (std::size_t k = 0; k < kSize; ++k) {
      for (std::size_t column = 0; column < kSize; ++column) {
        c[row * kSize + column] += a[row * kSize + k] * b[k * kSize + column];
      }
    }
  }
  return c;
}

}  // namespace

int main() try {
  std::vector<float> a = makeMatrix(7);
  std::vector<float> b = makeMatrix(11);
  std::vector<float> c(a.size());

  const example::Gpu gpu;
  const auto multiply = gpu.kernel(kSource, "multiply");
  const auto bufferA = gpu.buffer(a);
  const auto bufferB = gpu.buffer(b);
  const auto bufferC = gpu.buffer(c);
  gpu.launch(multiply.get(), {kSize, kSize}, kTile.data(), bufferA.get(), bufferB.get(),
             bufferC.get(), cl_int{kSize});
  gpu.read(bufferC.get(), 0, c.size(), c.data());

  const bool right = c == multiplyOnHost(a, b);
  std::printf("A %zu x %zu matrix product on %s is %s.\n", kSize, kSize, gpu.name().c_str(),
              right ? "correct" : "WRONG");
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
