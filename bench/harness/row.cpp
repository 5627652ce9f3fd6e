#include "harness/row.h"

#include <cmath>
#include <format>
#include <random>

namespace cuttle::bench {

void expectNear(double got, double expected, double tolerance, std::size_t index) {
  if (std::abs(got - expected) <= tolerance * (1 + std::abs(expected))) return;
  throw std::runtime_error(
      std::format("wrong result: element {} is {}, not {}", index, got, expected));
}

std::vector<std::size_t> sampleIndices(std::size_t count) {
  constexpr std::size_t kSamples = 96;
  std::mt19937_64 random(count);
  std::vector<std::size_t> indices{0, count - 1};
  while (indices.size() < kSamples) indices.push_back(random() % count);
  return indices;
}

}  // namespace cuttle::bench
