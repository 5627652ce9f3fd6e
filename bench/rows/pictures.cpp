#include <algorithm>
#include <array>
#include <cmath>

#include "harness/job.h"

namespace cuttle::bench {
namespace {

using std::size_t;
using Window = std::array<int, 9>;

// The index of the pixel dx, dy away from pixel i of an n by n picture, or the nearest one.
size_t clamped(int i, int dx, int dy, int n) {
  return std::clamp(i / n + dy, 0, n - 1) * n + std::clamp(i % n + dx, 0, n - 1);
}

void brightenBytes(Job& job) {
  const int count = job.size(1000, 250'000, 64'000'000);
  const auto in = job.random<cl_uchar>(count);
  const auto out = job.output<cl_uchar>(count);
  job.launch({roundUp(count, 256)}, {256}, in, out, 40, count);
  job.expect(out, [&](size_t i) { return std::min(in[i] + 40, 255); });
}

void rgbToGray(Job& job) {
  const int width = job.size(30, 640, 7680), height = job.size(20, 360, 4320);
  const auto rgb = job.random<cl_uchar>(3 * width * height);
  const auto gray = job.output<cl_uchar>(width * height);
  job.launch({roundUp(width, 16), roundUp(height, 16)}, {16, 16}, rgb, gray, width, height);
  job.expect(gray, [&](size_t i) {
    return (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
  });
}

void convolve(Job& job) {
  const int n = job.size(20, 250, 3000), radius = 3, side = 2 * radius + 1;
  const auto in = job.random(n * n), weights = job.random(side * side);
  const auto out = job.output(n * n);
  job.launch({roundUp(n, 16), roundUp(n, 16)}, {16, 16}, in, out, weights, radius, n, n);
  job.expect(out, [&](size_t i) {
    return sumOver(side * side, [&](int k) {
      return weights[k] * in[clamped(i, k % side - radius, k / side - radius, n)];
    });
  });
}

int sobel(Window p) {
  const int across = p[2] + 2 * p[5] + p[8] - p[0] - 2 * p[3] - p[6];
  const int down = p[6] + 2 * p[7] + p[8] - p[0] - 2 * p[1] - p[2];
  return (std::abs(across) + std::abs(down)) / 8;
}

int median(Window pixels) {
  std::ranges::sort(pixels);
  return pixels[4];
}

auto windowFilter(int (*filter)(Window)) {
  return [=](Job& job) {
    const int n = job.size(16, 256, 6144);
    const auto in = job.random<cl_uchar>(n * n);
    const auto out = job.output<cl_uchar>(n * n);
    job.launch({n, n}, {16, 16}, in, out, n, n);
    job.expect(out, [&](size_t i) {
      Window window;
      for (int k = 0; k < 9; ++k) window[k] = in[clamped(i, k % 3 - 1, k / 3 - 1, n)];
      return filter(window);
    });
  };
}

void resizeBilinear(Job& job) {
  const int to = job.size(32, 320, 6400), from = to / 8 * 5;
  const auto in = job.random(from * from);
  const auto out = job.output(to * to);
  job.launch({to, to}, {16, 16}, in, from, out, to);
  const auto blend = [&](int i) {
    const int x = i % to * 5, y = i / to * 5, corner = y / 8 * from + x / 8;
    const auto line = [&](int dy) {
      return std::lerp(in[clamped(corner, 0, dy, from)], in[clamped(corner, 1, dy, from)],
                       x % 8 / 8.0);
    };
    return std::lerp(line(0), line(1), y % 8 / 8.0);
  };
  job.expect(out, blend, 2e-3);  // An inexact quotient moves the far pixels a little.
}

void histogram(Job& job) {
  const int count = job.size(2000, 1 << 18, 1 << 26);
  const auto in = job.random<cl_uchar>(count);
  const auto bins = job.zeros<cl_uint>(256);
  job.launch({job.size(2, 32, 512) * 256}, {256}, in, count, bins);
  std::array<int, 256> counts{};
  for (int i = 0; i < count; i += 4) {
    const std::uint32_t word = noise(in.seed, i / 4);
    for (int shift = 0; shift < 32; shift += 8) ++counts[word >> shift & 255];
  }
  job.expect(bins, [&](size_t bin) { return counts[bin]; });
}

}  // namespace

void addPictureRows(Rows& rows) {
  addKernelRows(rows, "pictures",
                {{"brighten_bytes", brightenBytes},
                 {"rgb_to_gray", rgbToGray},
                 {"convolve", convolve},
                 {"sobel", windowFilter(sobel)},
                 {"median_filter", windowFilter(median)},
                 {"resize_bilinear", resizeBilinear},
                 {"histogram", histogram}});
}

}  // namespace cuttle::bench
