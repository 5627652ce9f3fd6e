#include "utility_kernels.h"

#include <bit>
#include <numeric>

#include "assembler.h"
#include "context.h"
#include "image.h"
#include "task_pool.h"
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

namespace {

CUmodule loadOwnModule(Context& context, const std::string& ptx) {
  const std::string image = assemble(context, ptx, {}).image;
  const TaskPool::Uninterrupted loading;
  // The commands that it would wait for may be waiting for this module.
  return loadModule(context, image, Waiting::Forbidden);
}

// A failure unloads the module, since the next attempt loads its own.
CUfunction functionIn(CUmodule module, const char* name) {
  CUfunction function = nullptr;
  const CUresult result = cuda().cuModuleGetFunction(&function, module, name);
  if (result != CUDA_SUCCESS) cuda().cuModuleUnload(module);
  check(result);
  return function;
}

// The pattern's size is a power of two.
void repeat(std::span<const std::byte> pattern, std::span<std::byte> to) {
  for (std::size_t at = 0; at < to.size(); ++at) to[at] = pattern[at & (pattern.size() - 1)];
}

}  // namespace

UtilityKernels::UtilityKernels(Context& context) : context_(context) {
  const CurrentContext current(context.handle());
  CUmodule module = loadOwnModule(context, utilityPtx(context.target().architecture));
  signal_ = functionIn(module, "cuttle_signal");
  copy_ = functionIn(module, "cuttle_copy");
  fill_ = functionIn(module, "cuttle_fill");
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
  static_assert(sizeof parameters == kCopyParameterBytes);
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
  static_assert(sizeof parameters == kFillParameterBytes);
  parameters.box.patternMask = pattern.size() - 1;
  repeat(pattern, parameters.pattern);
  Grid grid = gridOver(parameters.box, to, extent);
  grid.function = fill_;
  grid.setParameters(parameters);
  return grid;
}

Grid UtilityKernels::fill(CudaImage& image, const Place& to, const Size3& extent,
                          std::span<const std::byte> pixel) {
  constexpr std::uint32_t kRowsAThread = 8;
  // An image is stored in tiles, which a warp fills best if it spans several rows.
  constexpr std::size_t kTileBytes = 64;
  struct {
    Box box;
    std::array<std::byte, 16> pixels;
    Size3 origin;
  } parameters{{to, extent, 0}, {}, to.origin};
  static_assert(sizeof parameters == kImageFillParameterBytes);
  parameters.box.to = image.storage();
  // A surface is addressed in bytes, so one aligned store may cover several pixels.
  const std::size_t storeBytes = std::gcd(to.origin[0] | extent[0], parameters.pixels.size());
  parameters.box.elementBytes = storeBytes;
  repeat(pixel, parameters.pixels);
  Grid grid =
      gridOver(parameters.box, to, extent,
               extent[1] > 1 ? std::min<std::size_t>(kTileBytes / storeBytes, 16) : kBlockThreads);
  grid.blocks[1] = (grid.blocks[1] + kRowsAThread - 1) / kRowsAThread;
  grid.mayOverlap = false;
  grid.setParameters(parameters);
  const cl_mem_object_type type = image.description().type;
  grid.function = imageFills_[type - CL_MEM_OBJECT_IMAGE2D].get([&] {
    const CurrentContext current(context_.handle());
    return std::make_unique<CUfunction>(
        functionIn(loadOwnModule(context_, imageFillPtx(context_.target().architecture, type)),
                   "cuttle_fill_image"));
  });
  return grid;
}

Grid UtilityKernels::nothing() const {
  Grid grid;
  grid.function = fill_;
  grid.setParameters(std::array<std::byte, kFillParameterBytes>{});  // An empty box.
  return grid;
}

// The kernels loop in every dimension, so the grid may be smaller than the box.
Grid UtilityKernels::gridOver(const Box& box, const Place& to, const Size3& extent,
                              std::size_t widestBlock) const {
  constexpr Size3 kMostBlocks{1UZ << 22, 65535, 65535};
  const std::size_t columns = extent[0] / box.elementBytes;
  const std::size_t width = std::min(std::bit_ceil(columns), widestBlock);
  const Size3 items{columns, extent[1], extent[2]};
  const Size3 threads{width, std::min(kBlockThreads / width, extent[1]), 1};
  Grid grid;
  std::size_t blocks = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    grid.threads[axis] = threads[axis];
    grid.blocks[axis] =
        std::min((items[axis] + threads[axis] - 1) / threads[axis], kMostBlocks[axis]);
    blocks *= grid.blocks[axis];
  }
  grid.mayOverlap = blocks <= context_.attributes().multiprocessors;
  grid.reachesHost = to.kind != Place::Kind::Device;
  grid.accesses.push_back({to.address, to.end(extent), true});
  return grid;
}

}  // namespace cuttle
