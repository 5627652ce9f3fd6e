#include <algorithm>
#include <cmath>

#include "harness/job.h"

namespace cuttle::bench {
namespace {

using std::size_t;

constexpr int kReductionGroup = 256;
constexpr LocalBytes kScratch{kReductionGroup * sizeof(float)};

double square(double value) { return value * value; }

void sumTree(Job& job) {
  const int groups = job.size(3, 256, 1 << 17), n = groups * kReductionGroup;
  const auto in = job.random(n);
  const auto sums = job.output(groups);
  job.launch({n}, {kReductionGroup}, in, sums, kScratch, n);
  job.expect(sums, [&](size_t group) {
    return sumOver(kReductionGroup,
                   [&](size_t lane) { return in[group * kReductionGroup + lane]; });
  });
}

void dotStrided(Job& job) {
  const int groups = job.size(2, 32, 1024), threads = groups * kReductionGroup;
  const int steps = job.size(3, 8, 192), n = threads * steps;
  const auto a = job.random(n), b = job.random(n);
  const auto sums = job.output(groups);
  job.launch({threads}, {kReductionGroup}, a, b, sums, kScratch, n);
  job.expect(sums, [&](size_t group) {
    return sumOver(steps * kReductionGroup, [&](size_t k) {
      const size_t i =
          k / kReductionGroup * threads + group * kReductionGroup + k % kReductionGroup;
      return a[i] * b[i];
    });
  });
}

void scanGroups(Job& job) {
  const int n = job.size(512, 1 << 16, 1 << 25);
  const auto in = job.random<cl_uint>(n);
  const auto out = job.output<cl_uint>(n);
  job.launch({n}, {kReductionGroup}, in, out, kScratch);
  job.expect(out, [&](size_t i) {
    return std::fmod(sumOver(i % kReductionGroup + 1, [&](size_t back) { return in[i - back]; }),
                     0x1p32);
  });
}

void rmsNorm(Job& job) {
  const int rows = job.size(2, 64, 10240), width = job.size(300, 1024, 4096);
  const auto in = job.random(rows * width), gain = job.random(width);
  const auto out = job.output(rows * width);
  job.launch({rows * kReductionGroup}, {kReductionGroup}, in, gain, out, kScratch, width);
  job.expect(out, [&](size_t i) {
    const double squares = sumOver(width, [&](size_t j) { return square(in[i - i % width + j]); });
    return in[i] * gain[i % width] / std::sqrt(squares / width + 1e-6);
  });
}

void softmaxRows(Job& job) {
  const int rows = job.size(50, 5000, 1'500'000), classes = 10;
  const auto in = job.random(rows * classes);
  const auto out = job.output(rows * classes);
  job.launch({roundUp(rows, 64)}, {64}, in, out, rows, classes);
  job.expect(out, [&](size_t i) {
    return std::exp(in[i]) /
           sumOver(classes, [&](size_t j) { return std::exp(in[i - i % classes + j]); });
  });
}

void columnVariance(Job& job) {
  const int rows = job.size(10, 100, 2000), columns = job.size(50, 500, 10'000);
  const auto data = job.random(rows * columns);
  const auto mean = job.output(columns), variance = job.output(columns);
  job.launch({roundUp(columns, kReductionGroup)}, {kReductionGroup}, data, mean, variance, rows,
             columns);
  job.expect(variance, [&](size_t j) {
    const double average = sumOver(rows, [&](size_t i) { return data[i * columns + j]; }) / rows;
    return sumOver(rows, [&](size_t i) { return square(data[i * columns + j] - average); }) /
           (rows - 1);
  });
}

void kmeansAssign(Job& job) {
  const int count = job.size(60, 4000, 1'000'000), clusters = job.size(3, 8, 20), features = 12;
  const auto points = job.random(count * features), centres = job.random(clusters * features);
  const auto nearest = job.output<int>(count);
  const auto distances = job.output(count);
  job.launch({roundUp(count, 128)}, {128}, points, centres, nearest, distances, count, clusters,
             features);
  const auto closest = [&](size_t point) {
    std::pair<double, int> best{INFINITY, 0};
    for (int c = 0; c < clusters; ++c) {
      const auto term = [&](size_t f) {
        return square(points[point * features + f] - centres[c * features + f]);
      };
      best = std::min(best, {sumOver(features, term), c});
    }
    return best;
  };
  job.expect(distances, [&](size_t point) { return closest(point).first; });
  job.expect(nearest, [&](size_t point) { return closest(point).second; });
}

}  // namespace

void addReductionRows(Rows& rows) {
  addKernelRows(rows, "reductions",
                {{"sum_tree", sumTree},
                 {"dot_strided", dotStrided},
                 {"scan_groups", scanGroups},
                 {"rms_norm", rmsNorm},
                 {"softmax_rows", softmaxRows},
                 {"column_variance", columnVariance},
                 {"kmeans_assign", kmeansAssign}});
}

}  // namespace cuttle::bench
