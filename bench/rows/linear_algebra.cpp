#include "harness/job.h"

namespace cuttle::bench {
namespace {

using std::size_t;

void saxpy(Job& job) {
  const int n = job.size(1000, 100'000, 40'000'000);
  const auto x = job.random(n), y = job.random(n);
  job.launch({roundUp(n, 256)}, {256}, n, 0.5F, x, y);
  job.expect(y, [&](size_t i) { return 0.5 * x[i] + y[i]; });
}

void addSmallGroups(Job& job) {
  const int n = job.size(512, 1 << 16, 1 << 24);
  const auto a = job.random(n), b = job.random(n);
  const auto sum = job.output(n);
  job.launch({n}, {32}, a, b, sum);
  job.expect(sum, [&](size_t i) { return a[i] + b[i]; });
}

void scalePrime(Job& job) {
  const int n = job.size(257, 10'007, 1'000'003);
  const auto in = job.random(n);
  const auto out = job.output(n);
  job.launch({n}, {}, in, out, 3.0F);
  job.expect(out, [&](size_t i) { return 3 * in[i]; });
}

// Each work-item makes `span` by `span` results.
auto matrixProduct(int quick, int large, int span, bool accumulates = false) {
  return [=](Job& job) {
    const int n = job.size(quick, 128, large);
    const auto a = job.random(n * n), b = job.random(n * n), c = job.random(n * n);
    job.launch({n / span, n / span}, {16, 16}, a, b, c, n);
    job.expect(c, [&](size_t i) {
      return (accumulates ? c[i] : 0) +
             sumOver(n, [&](size_t k) { return a[i / n * n + k] * b[k * n + i % n]; });
    });
  };
}

enum class Matvec { Rows, Transposed, Groups };

auto matrixTimesVector(Matvec kind, int large) {
  return [=](Job& job) {
    const int n = job.size(40, 256, large);
    const auto a = job.random(n * n), x = job.random(n);
    const auto y = job.output(n);
    if (kind == Matvec::Groups) {
      job.launch({n * 128}, {128}, a, x, y, n, LocalBytes{128 * sizeof(float)});
    } else {
      job.launch({roundUp(n, 64)}, {64}, a, x, y, n);
    }
    job.expect(y, [&](size_t i) {
      return sumOver(n, [&](size_t k) {
        return a[kind == Matvec::Transposed ? k * n + i : i * n + k] * x[k];
      });
    });
  };
}

void outerProductUpdate(Job& job) {
  const int n = job.size(30, 250, 5000);
  const auto a = job.random<double>(n * n), x = job.random<double>(n), y = job.random<double>(n);
  job.launch({roundUp(n, 16), roundUp(n, 16)}, {16, 16}, a, x, y, 0.25, n);
  job.expect(a, [&](size_t i) { return a[i] + 0.25 * x[i / n] * y[i % n]; }, 1e-12);
}

auto transpose(bool tiled) {
  return [=](Job& job) {
    const int n = job.size(64, 256, 7168);
    const auto in = job.random(n * n);
    const auto out = job.output(n * n);
    job.launch({n, tiled ? n / 4 : n}, {32, 8}, in, out, n);
    job.expect(out, [&](size_t i) { return in[i % n * n + i / n]; }, 0);
  };
}

void tensorPermute(Job& job) {
  const cl_long rows = job.size(5, 50, 1500), heads = 12, width = job.size(6, 80);
  const cl_long total = job.size(2, 2, 24) * rows * heads * width;
  const auto in = job.random(total);
  const auto out = job.output(total);
  job.launch({roundUp(total, 256)}, {256}, in, out, rows, heads, width, total);
  const auto permuted = [&](size_t i) {
    const size_t line = i / width, plane = line / rows;
    return in[((plane / heads * rows + line % rows) * heads + plane % heads) * width + i % width];
  };
  job.expect(out, permuted, 0);
}

}  // namespace

void addLinearAlgebraRows(Rows& rows) {
  addKernelRows(rows, "linear_algebra",
                {{"saxpy", saxpy},
                 {"add_small_groups", addSmallGroups},
                 {"scale_prime", scalePrime},
                 {"matmul_accumulate", matrixProduct(16, 1024, 1, true)},
                 {"matmul_naive", matrixProduct(16, 768, 1)},
                 {"matmul_tiled", matrixProduct(32, 1024, 1)},
                 {"matmul_blocked", matrixProduct(64, 2048, 4)},
                 {"matvec_rows", matrixTimesVector(Matvec::Rows, 4096)},
                 {"matvec_transposed", matrixTimesVector(Matvec::Transposed, 6000)},
                 {"matvec_groups", matrixTimesVector(Matvec::Groups, 10240)},
                 {"outer_product_update", outerProductUpdate},
                 {"transpose_naive", transpose(false)},
                 {"transpose_tiled", transpose(true)},
                 {"tensor_permute", tensorPermute}});
}

}  // namespace cuttle::bench
