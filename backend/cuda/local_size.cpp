#include "local_size.h"

#include <cuttle/architecture.h>

#include <algorithm>
#include <cmath>

namespace cuttle {
namespace {

// Coarser than occupancyOf, which splits the registers among partitions and so would choose other
// sizes for some kernels with many registers or much local memory.
std::size_t residentThreads(const DeviceAttributes& device, const BlockDemand& demand,
                            std::size_t threads) {
  constexpr std::size_t kRegisterGranule = 8;
  constexpr std::size_t kReservedLocalBytes = 1024;
  const std::size_t registers = (demand.registersPerThread / kRegisterGranule +
                                 (demand.registersPerThread % kRegisterGranule != 0 ? 1 : 0)) *
                                kRegisterGranule;
  return threads *
         std::min<std::size_t>(
             {device.blocksPerMultiprocessor, device.threadsPerMultiprocessor / threads,
              device.registersPerMultiprocessor / (std::max(registers, kRegisterGranule) * threads),
              device.localMemoryPerMultiprocessor / (demand.localBytes + kReservedLocalBytes)});
}

SmallVector<std::size_t, 64> divisorsUpTo(std::size_t number, std::size_t limit) {
  SmallVector<std::size_t, 64> divisors;
  for (std::size_t divisor = 1; divisor <= std::min(number, limit); ++divisor) {
    if (number % divisor == 0) divisors.push_back(divisor);
  }
  return divisors;
}

// Full warps count most, then rows that coalesce, then the size.
double merit(const Size3& local, std::size_t wanted) {
  const std::size_t threads = local[0] * local[1] * local[2];
  const std::size_t lanes = (threads + kWarpThreads - 1) / kWarpThreads * kWarpThreads;
  const double filled = double(threads) / double(lanes);
  const double coalesced = double(std::min<std::size_t>(local[0], kWarpThreads)) / kWarpThreads;
  const double distance = std::abs(std::log2(double(threads) / double(wanted)));
  const double flatness = local[1] > 1 || local[2] > 1 ? 0.99 : 1.0;
  return filled * (1 + coalesced) * flatness / (1 + distance * distance / 16);
}

Size3 searchDivisors(const DeviceAttributes& device, const Size3& global, std::size_t wanted,
                     std::size_t maxThreads) {
  const auto along = [&](std::size_t axis) {
    return divisorsUpTo(global[axis], std::min(maxThreads, device.maxGroupShape[axis]));
  };
  const auto rows = along(1);
  const auto slices = along(2);
  Size3 best{1, 1, 1};
  double bestMerit = 0;
  for (const std::size_t x : along(0)) {
    for (const std::size_t y : rows) {
      for (const std::size_t z : slices) {
        if (x * y * z > maxThreads) break;
        if (const double score = merit({x, y, z}, wanted); score >= bestMerit) {
          bestMerit = score;
          best = {x, y, z};
        }
      }
    }
  }
  return best;
}

}  // namespace

std::size_t bestBlockThreads(const DeviceAttributes& device, const BlockDemand& demand,
                             std::size_t items) {
  std::size_t best = std::min<std::size_t>(kWarpThreads, demand.maxThreads);
  if (items < 2UZ * kWarpThreads * device.multiprocessors) return best;
  std::size_t mostResident = 0;
  for (const std::size_t threads : {256, 128, 512, 64, 1024}) {
    if (threads > demand.maxThreads || threads * device.multiprocessors > items) continue;
    const std::size_t resident = residentThreads(device, demand, threads);
    if (resident > mostResident + mostResident / 8) {
      mostResident = resident;
      best = threads;
    }
  }
  return best;
}

Size3 dividingLocalSize(const DeviceAttributes& device, const Size3& global, std::size_t wanted,
                        std::size_t maxThreads) {
  if (global[0] % wanted == 0) return {wanted, 1, 1};
  // The search takes microseconds, and a program has few sizes.
  struct Known {
    Size3 global;
    std::size_t wanted;
    std::size_t maxThreads;
    Size3 local;
  };
  thread_local std::array<Known, 31> recent{};
  Known& known = recent[(global[0] + 7 * global[1] + 13 * global[2] + wanted) % recent.size()];
  if (known.global != global || known.wanted != wanted || known.maxThreads != maxThreads) {
    known = {global, wanted, maxThreads, searchDivisors(device, global, wanted, maxThreads)};
  }
  return known.local;
}

}  // namespace cuttle
