#include <array>
#include <bit>
#include <numeric>

#include "harness/job.h"

namespace cuttle::bench {
namespace {

using std::size_t;

cl_uint chachaDigest(std::array<cl_uint, 16> x) {
  const auto mix = [&](int sum, int addend, int target, int turn) {
    x[sum] += x[addend];
    x[target] = std::rotl(x[target] ^ x[sum], turn);
  };
  for (int quarter = 0; quarter < 80; ++quarter) {
    const int a = quarter % 4, skew = quarter / 4 % 2;
    const int b = 4 + (a + skew) % 4, c = 8 + (a + 2 * skew) % 4, d = 12 + (a + 3 * skew) % 4;
    mix(a, b, d, 16);
    mix(c, d, b, 12);
    mix(a, b, d, 8);
    mix(c, d, b, 7);
  }
  return std::accumulate(x.begin(), x.end(), 0U, std::bit_xor());
}

void chachaSearch(Job& job) {
  const int n = job.size(128, 1 << 14, 1 << 23);
  const auto start = job.random<cl_uint>(16);
  const auto digests = job.output<cl_uint>(n);
  job.launch({n}, {128}, start, digests);
  job.expect(digests, [&](size_t i) {
    std::array<cl_uint, 16> state{};
    for (size_t k = 0; k < state.size(); ++k) state[k] = k == 12 ? i : start[k];
    return chachaDigest(state);
  });
}

void fnvRecords(Job& job) {
  const int count = job.size(100, 10'000, 4'000'000), length = 48;
  const auto records = job.random<cl_uchar>(count * length);
  const auto hashes = job.output<cl_uint>(count);
  job.launch({roundUp(count, 256)}, {256}, records, length, hashes, count);
  job.expect(hashes, [&](size_t i) {
    cl_uint hash = 2166136261U;
    for (int k = 0; k < length; ++k) hash = (hash ^ records[i * length + k]) * 16777619U;
    return hash;
  });
}

void hashToBuckets(Job& job) {
  const int n = job.size(256, 1 << 16, 1 << 25);
  const cl_ulong bucketCount = 1'000'003;
  const auto keys = job.random<cl_uint>(n);
  const auto buckets = job.output<cl_uint>(n);
  job.launch({n}, {}, keys, buckets, bucketCount);
  job.expect(buckets, [&](size_t i) {
    cl_ulong hash = (keys[i] + 1UL) * 0x9E3779B97F4A7C15UL;
    hash = (hash ^ (hash >> 31)) * 0xBF58476D1CE4E5B9UL;
    return static_cast<double>((hash ^ (hash >> 29)) % bucketCount);
  });
}

}  // namespace

void addHashRows(Rows& rows) {
  addKernelRows(rows, "hashes",
                {{"chacha_search", chachaSearch},
                 {"fnv_records", fnvRecords},
                 {"hash_to_buckets", hashToBuckets}});
}

}  // namespace cuttle::bench
