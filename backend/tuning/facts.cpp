#include "tuning/facts.h"

#include <cuttle/device.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace cuttle::tuning {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::uint64_t kIndexLimit = std::uint64_t{1} << 31;
constexpr std::uint8_t kWidestAccess = 16;
constexpr std::uint32_t kLargestKnownValue = 256;
constexpr std::uint64_t kSizeBand = 4;  // Launches within this factor of each other tune together.
constexpr std::uint64_t kMostItems = std::uint64_t{1} << 47;

bool isBuffer(const ArgumentInfo& argument) {
  return argument.kind == ArgumentKind::Global || argument.kind == ArgumentKind::Constant;
}

bool isWorthKnowing(const ArgumentInfo& argument, const ArgumentUse& use) {
  if (argument.kind == ArgumentKind::Value) {
    return use.valueMatters && argument.size <= kLargestKnownValue;
  }
  // An image's value is its format.
  return argument.kind == ArgumentKind::Image || argument.kind == ArgumentKind::Sampler;
}

bool overlap(const MemorySpan& a, const MemorySpan& b) {
  // By address, since a buffer may be made over an SVM allocation.
  const std::uint64_t startA = a.memory->address() + a.offset;
  const std::uint64_t startB = b.memory->address() + b.offset;
  return startA < startB + b.size && startB < startA + a.size;
}

bool areDisjoint(const KernelCode& code, const Launch& launch) {
  if (code.hasHiddenAccesses) return false;
  for (const BufferBinding& written : launch.buffers) {
    if (!code.uses[written.argument].writes) continue;
    for (const BufferBinding& other : launch.buffers) {
      if (&other != &written && overlap(written.span, other.span)) return false;
    }
  }
  return true;
}

std::uint64_t wordAt(const Launch& launch, std::size_t index) {
  std::uint64_t word = 0;
  const std::byte* start = launch.arguments.data() + index * sizeof word;
  const std::size_t left = launch.arguments.size() - index * sizeof word;
  if (left >= sizeof word) {
    std::memcpy(&word, start, sizeof word);
  } else {
    for (std::size_t byte = 0; byte < left; ++byte) {
      word |= std::to_integer<std::uint64_t>(start[byte]) << (byte * 8);
    }
  }
  return word;
}

struct KnownByte {
  std::uint8_t mask = 0;
  std::uint8_t bits = 0;

  bool operator==(const KnownByte&) const = default;
};

KnownByte byteAt(const Facts& facts, std::size_t offset) {
  const KnownWord& word = facts.words[offset / 8];
  const std::size_t shift = offset % 8 * 8;
  return {static_cast<std::uint8_t>(word.mask >> shift),
          static_cast<std::uint8_t>(word.bits >> shift)};
}

void setByte(Facts& facts, std::size_t offset, KnownByte byte) {
  KnownWord& word = facts.words[offset / 8];
  const std::size_t shift = offset % 8 * 8;
  const std::uint64_t others = ~(std::uint64_t{0xFF} << shift);
  word.mask = (word.mask & others) | std::uint64_t{byte.mask} << shift;
  word.bits = (word.bits & others) | std::uint64_t{byte.bits} << shift;
}

Shape shapeOf(const Size3& size) {
  return {static_cast<std::uint32_t>(size[0]), static_cast<std::uint32_t>(size[1]),
          static_cast<std::uint32_t>(size[2])};
}

bool same(const Size3& a, const Size3& b) { return a[0] == b[0] && a[1] == b[1] && a[2] == b[2]; }

}  // namespace

Observation::Observation(const TunedKernel& kernel, const Launch& launch, const Size3& local)
    : launch(launch), local(local) {
  const NdRange& range = launch.range;
  for (std::size_t d = 0; d < 3; ++d) {
    narrowIds &= range.global[d] < kIndexLimit && range.offset[d] < kIndexLimit - range.global[d];
    zeroOffset &= range.offset[d] == 0;
    if (kernel.info.allowsNonUniformGroups) uniformGroups &= range.global[d] % local[d] == 0;
    if (__builtin_mul_overflow(items, range.global[d], &items) || items > kMostItems) {
      items = kMostItems;
    }
  }
  bool allKnown = true;
  for (const BufferBinding& buffer : launch.buffers) {
    allKnown &= buffer.span.memory != nullptr;
    smallBuffers &= buffer.span.size < kIndexLimit;
  }
  smallBuffers &= allKnown;
  disjointBuffers = allKnown && areDisjoint(kernel.generic, launch);
}

Facts Facts::of(const TunedKernel& kernel, const Observation& seen) {
  const bool needsGroups = kernel.generic.traits.usesGroups || !kernel.generic.isReshapable;
  Facts facts{{.global = seen.launch.range.global,
               .local = seen.local,
               .items = seen.items,
               .knowsGlobal = true,
               .knowsLocal = seen.uniformGroups && needsGroups,
               .zeroOffset = seen.zeroOffset,
               .smallBuffers = seen.smallBuffers,
               .disjointBuffers = seen.disjointBuffers,
               .steady = true},
              std::vector<KnownWord>(wordCount(kernel.info))};
  const auto given = [&](std::size_t at) {
    return std::to_integer<std::uint8_t>(seen.launch.arguments[at]);
  };
  for (std::size_t index = 0; index < kernel.info.arguments.size(); ++index) {
    const ArgumentInfo& argument = kernel.info.arguments[index];
    if (isBuffer(argument)) {
      // An alignment is a number of low bits that are known to be zero.
      const unsigned zeros = std::countr_zero<std::uint8_t>(given(argument.offset) | kWidestAccess);
      setByte(facts, argument.offset, {static_cast<std::uint8_t>((1U << zeros) - 1), 0});
    } else if (isWorthKnowing(argument, kernel.generic.uses[index])) {
      for (std::size_t at = argument.offset; at < argument.offset + argument.size; ++at) {
        setByte(facts, at, {0xFF, given(at)});
      }
    }
  }
  return facts;
}

bool Facts::resemble(const Observation& seen) const {
  return range.disjointBuffers == seen.disjointBuffers && seen.items < range.items * kSizeBand &&
         range.items < seen.items * kSizeBand;
}

bool Facts::holdFor(const Observation& seen) const {
  if (!resemble(seen) || (range.zeroOffset && !seen.zeroOffset) ||
      (range.smallBuffers && !seen.smallBuffers) ||
      (range.knowsGlobal && !same(range.global, seen.launch.range.global)) ||
      (range.knowsLocal && !(seen.uniformGroups && same(range.local, seen.local)))) {
    return false;
  }
  for (std::size_t index = 0; index < words.size(); ++index) {
    if ((wordAt(seen.launch, index) & words[index].mask) != words[index].bits) return false;
  }
  return true;
}

void Facts::widen(const KernelInfo& info, const Facts& other) {
  range.knowsGlobal &= other.range.knowsGlobal && range.global == other.range.global;
  range.knowsLocal &= other.range.knowsLocal && range.local == other.range.local;
  range.zeroOffset &= other.range.zeroOffset;
  range.smallBuffers &= other.range.smallBuffers;
  range.steady = false;
  for (const ArgumentInfo& argument : info.arguments) {
    const std::size_t start = argument.offset, end = start + argument.size;
    if (isBuffer(argument)) {
      setByte(*this, start, {std::min(byteAt(*this, start).mask, byteAt(other, start).mask), 0});
      continue;
    }
    bool differs = false;
    for (std::size_t at = start; at < end; ++at) differs |= byteAt(*this, at) != byteAt(other, at);
    for (std::size_t at = start; differs && at < end; ++at) setByte(*this, at, {});
  }
}

Specialization Facts::specialization(const KernelInfo& info) const {
  Specialization result{.disjointBuffers = range.disjointBuffers,
                        .smallBuffers = range.smallBuffers,
                        .zeroOffset = range.zeroOffset};
  if (range.knowsLocal) result.localSize = shapeOf(range.local);
  if (range.knowsGlobal) result.globalSize = shapeOf(range.global);
  for (const ArgumentInfo& argument : info.arguments) {
    ArgumentFacts& known = result.arguments.emplace_back();
    if (isBuffer(argument)) {
      known.alignment = byteAt(*this, argument.offset).mask + 1U;
      continue;
    }
    for (std::size_t at = argument.offset; at < argument.offset + argument.size; ++at) {
      const KnownByte byte = byteAt(*this, at);
      if (byte.mask != 0) known.value.push_back(static_cast<char>(byte.bits));
    }
  }
  return result;
}

}  // namespace cuttle::tuning
