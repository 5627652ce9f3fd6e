#include "utility_kernels.h"

#include <cuttle/disk_cache.h>

#include <bit>

#include "assembler.h"
#include "context.h"
#include "utility_ptx.h"

namespace cuttle {

// The start of the parameters of the copy and the fill, as utility_ptx.cpp reads them.
struct alignas(16) UtilityKernels::Box {
  std::uint64_t to;
  std::uint64_t toRowPitch;
  std::uint64_t toSlicePitch;
  std::uint64_t elementBytes;
  Size3 extent;
  std::uint64_t patternMask = 0;

  Box(const Place& place, const Size3& size, std::uint64_t otherAlignment)
      : to(place.address),
        toRowPitch(place.rowPitch),
        toSlicePitch(place.slicePitch),
        extent(size) {
    const std::uint64_t all = to | toRowPitch | toSlicePitch | size[0] | otherAlignment;
    elementBytes = all % 16 == 0 ? 16 : all % 4 == 0 ? 4 : 1;
  }
};

UtilityKernels::UtilityKernels(Context& context)
    : multiprocessors_(context.attributes().multiprocessors) {
  const CurrentContext current(context.handle());
  const std::string ptx = utilityPtx(context.target().architecture);
  const Digest key = machineCodeKey(context, digestOf(ptx));
  std::string image;
  if (auto cached = readCache(key); cached && cached->size() == 1) {
    image = std::move(cached->front());
  } else {
    image = assemble(ptx, {}).image;
    writeCache(key, std::array<std::string_view, 1>{image});
  }
  CUmodule module = loadModule(context, image);
  check(cuda().cuModuleGetFunction(&signal_, module, "cuttle_signal"));
  check(cuda().cuModuleGetFunction(&copy_, module, "cuttle_copy"));
  check(cuda().cuModuleGetFunction(&fill_, module, "cuttle_fill"));
}

Grid UtilityKernels::signal(std::uint64_t counter, std::uint64_t slots, bool publishes) const {
  Grid grid;
  grid.function = signal_;
  grid.isSignal = true;
  grid.mayOverlap = true;
  grid.setParameters(std::array<std::uint64_t, 4>{counter, slots, publishes ? 1U : 0U});
  return grid;
}

Grid UtilityKernels::copy(const Place& from, const Place& to, const Size3& extent) const {
  const struct {
    Box box;
    std::array<std::uint64_t, 4> from;
  } parameters{{to, extent, from.address | from.rowPitch | from.slicePitch},
               {from.address, from.rowPitch, from.slicePitch}};
  Grid grid = gridOver(parameters.box, to, extent);
  grid.function = copy_;
  grid.setParameters(parameters);
  grid.accesses.push_back({from.address, from.end(extent), false});
  return grid;
}

Grid UtilityKernels::fill(const Place& to, const Size3& extent,
                          std::span<const std::byte> pattern) const {
  struct {
    Box box;
    std::array<std::byte, 128> pattern;
  } parameters{{to, extent, 0}, {}};
  parameters.box.patternMask = pattern.size() - 1;
  for (std::size_t at = 0; at < parameters.pattern.size(); ++at) {
    parameters.pattern[at] = pattern[at & (pattern.size() - 1)];
  }
  Grid grid = gridOver(parameters.box, to, extent);
  grid.function = fill_;
  grid.setParameters(parameters);
  return grid;
}

// The kernels loop in every dimension, so the grid may be smaller than the box.
Grid UtilityKernels::gridOver(const Box& box, const Place& to, const Size3& extent) const {
  constexpr std::size_t kThreads = 256;
  constexpr Size3 kMostBlocks{std::size_t{1} << 22, 65535, 65535};
  const std::size_t columns = extent[0] / box.elementBytes;
  const std::size_t width = std::min(std::bit_ceil(columns), kThreads);
  const Size3 items{columns, extent[1], extent[2]};
  const Size3 threads{width, std::min(kThreads / width, extent[1]), 1};
  Grid grid;
  std::size_t blocks = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    grid.threads[axis] = threads[axis];
    grid.blocks[axis] =
        std::min((items[axis] + threads[axis] - 1) / threads[axis], kMostBlocks[axis]);
    blocks *= grid.blocks[axis];
  }
  grid.mayOverlap = blocks <= multiprocessors_;
  grid.reachesHost = to.kind != Place::Kind::Device;
  grid.accesses.push_back({to.address, to.end(extent), true});
  return grid;
}

}  // namespace cuttle
