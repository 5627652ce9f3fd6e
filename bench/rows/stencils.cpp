#include <array>

#include "harness/job.h"

namespace cuttle::bench {
namespace {

using std::size_t;

// Whether a coordinate lies within `margin` of either end of an axis of n.
bool nearEdge(size_t coordinate, size_t n, size_t margin = 1) {
  return coordinate < margin || coordinate >= n - margin;
}

void jacobi(Job& job) {
  const int n = job.size(30, 250, 6000);
  const auto in = job.random(n * n);
  const auto out = job.output(n * n);
  job.launch({roundUp(n, 16), roundUp(n, 16)}, {16, 16}, in, out, n);
  job.expect(out, [&](size_t i) {
    if (nearEdge(i % n, n) || nearEdge(i / n, n)) return in[i];
    return (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]) / 4;
  });
}

void heat(Job& job) {
  const int n = job.size(8, 32, 288), plane = n * n;
  const auto u = job.random<double>(plane * n);
  const auto next = job.zeros<double>(plane * n);
  job.launch({n, n, n}, {8, 8, 4}, u, next, n, n, n, 0.001, 0.1);
  const auto step = [&](size_t i) {
    if (nearEdge(i % n, n) || nearEdge(i / n % n, n) || nearEdge(i / plane, n)) return 0.0;
    const double around = u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - plane] + u[i + plane];
    return u[i] + 0.1 * (around - 6 * u[i]);
  };
  job.expect(next, step, 1e-12);
}

void wave(Job& job) {
  const int n = job.size(32, 256, 4608), radius = 4, pitch = n + 2 * radius, cells = pitch * pitch;
  const auto now = job.random(cells), before = job.random(cells), speed = job.random(cells);
  const auto weights = job.random(radius + 1);
  const auto next = job.zeros(cells);
  job.launch({n, n}, {32, 8}, now, before, next, speed, weights, radius, pitch);
  job.expect(next, [&](size_t i) {
    if (nearEdge(i % pitch, pitch, radius) || nearEdge(i / pitch, pitch, radius)) return 0.0;
    const double laplacian = sumOver(radius + 1, [&](size_t r) {
      const double cross = now[i - r] + now[i + r] + now[i - r * pitch] + now[i + r * pitch];
      return weights[r] * cross / (r == 0 ? 2 : 1);
    });
    return 2 * now[i] - before[i] + speed[i] * speed[i] * laplacian;
  });
}

// The index of the cell dx, dy away from cell i of a periodic n by n grid.
size_t wrapped(size_t i, int dx, int dy, size_t n) {
  return (i / n + n + dy) % n * n + (i + n + dx) % n;
}

void gameOfLife(Job& job) {
  const int n = job.size(16, 240, 4800);
  const auto cells = job.random<cl_uchar>(n * n);
  const auto next = job.output<cl_uchar>(n * n);
  job.launch({n, n}, {}, cells, next, n, n);
  job.expect(next, [&](size_t i) {
    const double block =
        sumOver(9, [&](int k) { return cells[wrapped(i, k % 3 - 1, k / 3 - 1, n)] & 1; });
    return block == 3 || (block == 4 && (cells[i] & 1) != 0);
  });
}

void latticeBoltzmann(Job& job) {
  static constexpr std::array kStepX{0, 1, 0, -1, 0, 1, -1, -1, 1};
  static constexpr std::array kStepY{0, 0, 1, 0, -1, 1, 1, -1, -1};
  const int n = job.size(16, 128, 2304), cells = n * n;
  const auto in = job.random(9 * cells);
  const auto out = job.output(9 * cells);
  job.launch({n, n}, {job.size(16, 64), 1}, in, out, n, 1.5F);
  job.expect(out, [&](size_t i) {
    const auto f = [&](size_t q) {
      return in[q * cells + wrapped(i % cells, -kStepX[q], -kStepY[q], n)];
    };
    const double density = sumOver(9, f);
    const double ux = sumOver(9, [&](size_t q) { return kStepX[q] * f(q); }) / density;
    const double uy = sumOver(9, [&](size_t q) { return kStepY[q] * f(q); }) / density;
    const size_t q = i / cells;
    const double share = (q == 0 ? 16 : q < 5 ? 4 : 1) / 36.0;
    const double along = 3 * (kStepX[q] * ux + kStepY[q] * uy);
    const double balance =
        share * density * (1 + along + along * along / 2 - 1.5 * (ux * ux + uy * uy));
    return f(q) + 1.5 * (balance - f(q));
  });
}

}  // namespace

void addStencilRows(Rows& rows) {
  addKernelRows(rows, "stencils",
                {{"jacobi_2d", jacobi},
                 {"heat_3d", heat},
                 {"wave_2d", wave},
                 {"game_of_life", gameOfLife},
                 {"lattice_boltzmann", latticeBoltzmann}});
}

}  // namespace cuttle::bench
