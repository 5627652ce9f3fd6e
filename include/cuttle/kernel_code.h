#pragma once

// Generating one kernel's PTX, generic or specialised.

#include <cuttle/compiler.h>
#include <cuttle/divisor_abi.h>
#include <cuttle/image_abi.h>
#include <cuttle/kernel_abi.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cuttle {

using Shape = std::array<std::uint32_t, 3>;

struct ArgumentFacts {
  std::string value;            // The bytes of a known by-value argument; empty if it varies.
  std::uint32_t alignment = 0;  // Of a buffer's address; 0 if unknown.

  bool operator==(const ArgumentFacts&) const = default;
};

// What a kernel's code may assume of its launches, and how it maps work-items to threads. The
// default is the generic code.
struct Specialization {
  // Without this, offset + global size is below 2^31 in each dimension.
  bool wideIds = false;
  // Not 0: it keeps to so few registers that a block may have this many threads.
  std::uint32_t roomForThreads = 0;

  std::vector<ArgumentFacts> arguments;  // One an argument, or empty.
  // A buffer argument that the kernel writes overlaps no other buffer argument.
  bool disjointBuffers = false;
  bool smallBuffers = false;  // Every buffer argument is under 2 GiB.
  bool zeroOffset = false;
  std::optional<Shape> localSize;   // The size that the kernel sees; groups are uniform.
  std::optional<Shape> globalSize;  // With it, the number of dimensions is not known.

  // Set for reshaped code, which runs as one grid of such blocks, each thread taking itemsPerThread
  // work-items: ceil(globalSize / (block * itemsPerThread)) blocks a dimension, the tail masked.
  std::optional<Shape> block;
  Shape itemsPerThread{1, 1, 1};
  // Not 0 where the work-items cooperate. Then block * itemsPerThread is localSize, and a block
  // runs this many groups of dimension 0 in turn, so the grid is that much narrower.
  std::uint32_t groupsPerBlock = 0;

  // How many turns of a long inner loop run as one, their loads first. With 0 it follows from
  // globalSize: the fewer the threads, the more loads each must keep in flight.
  std::uint32_t unrollDepth = 0;
  // So few threads run that each may take all the registers it can use.
  bool spareRegisters = false;
  // Long loops ask the cache for what later turns will read.
  bool prefetches = false;

  bool operator==(const Specialization&) const = default;
};

// How a kernel uses one argument.
struct ArgumentUse {
  bool reads = true;
  bool writes = true;
  // Code can gain from knowing its value: it decides an address, a branch, a divisor or a shift.
  // Floating-point values never do.
  bool valueMatters = false;

  bool operator==(const ArgumentUse&) const = default;
};

// What a kernel's code suggests about the variants that are worth measuring.
struct KernelTraits {
  bool usesGroups = false;    // It asks for local ids or sizes, or group ids or counts.
  bool hasLoadLoops = false;  // A loop reads global memory, so unrollDepth counts.
  std::uint32_t instructions = 0;
  std::uint32_t elementBytes = 0;  // Of its narrowest access to neighbouring items' elements, or 0.
  // For each dimension, percentages of its global accesses, with those in loops counting more: the
  // ones where neighbouring items touch neighbouring elements, and the loads that they share.
  Shape contiguousPercent{};
  Shape sharedPercent{};
};

struct KernelCode {
  std::string ptx;
  std::string entry;  // The PTX name of the kernel.

  std::vector<ArgumentUse> uses;  // One an argument.
  // It may touch global memory that `uses` does not cover: stored pointers, program variables,
  // inline PTX, printf.
  bool hasHiddenAccesses = false;

  // Dynamic shared memory that its local arrays take; local arguments go behind it.
  std::uint32_t dynamicLocalBytes = 0;
  bool isRecursive = false;  // Needs more stack than the assembler can count.

  // Specialization::block may be set: its work-items never cooperate.
  bool isReshapable = false;
  // Specialization::groupsPerBlock may be set: they cooperate only through barriers. Generating
  // that still fails if some work-items of a group may skip one.
  bool isCoarsenable = false;
  // It is reshapable, and takes only global ids from the grid, masking those past the end in
  // dimension 0. So any block runs it that divides the global size in dimensions 1 and 2.
  bool takesAnyBlock = false;
  KernelTraits traits;

  std::uint32_t imageBytes = 0;  // kImageFieldBytes for each of imageFields.
  std::vector<ImageField> imageFields;
  std::uint32_t boundsBytes = 0;           // Of checked code (bounds_abi.h).
  std::vector<std::string> printfFormats;  // Empty unless it calls printf.
  std::vector<LaunchDivisor> divisors;
};

inline std::size_t reciprocalsOffset(const KernelInfo& info, const KernelCode& code) {
  return headerOffset(info.argumentBytes) + sizeof(LaunchHeader) + code.imageBytes +
         code.boundsBytes;
}

inline std::size_t parameterBytes(const KernelInfo& info, const KernelCode& code) {
  return reciprocalsOffset(info, code) + code.divisors.size() * sizeof(Reciprocal);
}

// Throws CL_BUILD_PROGRAM_FAILURE with the compiler's log. Thread-safe; calls run in parallel.
KernelCode generateKernel(const Module& module, const std::string& kernel, const Target& target,
                          const Specialization& specialization);

// A disk cache key that covers all that decides generateKernel's result, the compiler included.
Digest kernelCodeKey(const Module& module, const std::string& kernel, const Target& target,
                     const Specialization& specialization);
std::string serialize(const KernelCode& code);
KernelCode parseKernelCode(std::string_view bytes);

}  // namespace cuttle
