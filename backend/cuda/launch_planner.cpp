#include "launch_planner.h"

#include <cuttle/architecture.h>

#include "bounds.h"
#include "context.h"
#include "cuda_kernel.h"
#include "divisors.h"
#include "image.h"
#include "printf_buffer.h"

namespace cuttle {
namespace {

constexpr std::size_t kNarrowIdLimit = 1UZ << 31;

constexpr std::size_t divideUp(std::size_t value, std::size_t by) { return (value + by - 1) / by; }
constexpr std::size_t alignUp(std::size_t value, std::size_t to) {
  return divideUp(value, to) * to;
}

class LaunchPlanner {
 public:
  // With `provisional`, the launch has been planned before, and its memory may be gone.
  LaunchPlanner(const Launch& launch, Plan& plan, std::uint32_t provisional = 0)
      : launch_(launch),
        range_(launch.range),
        plan_(plan),
        kernel_(static_cast<CudaKernel&>(*launch.kernel)),
        context_(kernel_.executable().context),
        device_(context_.attributes()),
        local_(range_.local[0] != 0 ? range_.local
                                    : kernel_.chooseLocalSize(range_, localArgumentBytes())),
        code_(chooseCode(provisional)) {}

  void run(std::unique_ptr<CudaMemory>& printfBuffer) {
    context_.reserveStacks(code_.stackBytes);
    const bool prints = !code_.code.printfFormats.empty();
    if (prints) preparePrintf(printfBuffer);
    Grid& grid = plan_.addGrid();
    listAccesses(grid);
    if (choice_.provisional != 0) allowReplanning(grid);
    complete(grid);
    if (prints) {
      plan_.add(HostWork{
          [&context = context_, buffer = header_.printfBuffer, formats = code_.code.printfFormats] {
            printRecords(context, buffer, formats);
          }});
    }
  }

 private:
  void complete(Grid& grid) {
    if (const CudaMemory* variables = kernel_.executable().variables.get()) {
      plan_.use(*variables);
      header_.programVariables = variables->address();
    }
    plan_.resources.push_back(&code_);
    plan_.variant = &code_.specialization;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      header_.firstId[axis] = header_.globalOffset[axis] = range_.offset[axis];
      header_.globalSize[axis] = range_.global[axis];
      header_.groupCount[axis] = divideUp(range_.global[axis], local_[axis]);
      header_.enqueuedLocalSize[axis] = local_[axis];
    }
    header_.dimensions = range_.dimensions;

    grid.function = code_.function;
    grid.name = kernel_.name();
    grid.mayStartEarly = !code_.isForeign;
    fillParameters(grid);
    if (!coverWithOneGrid(grid)) coverWithManyGrids();
  }

  // `accessesOnly` is a grid that has no code or shape yet.
  void allowReplanning(const Grid& accessesOnly) {
    plan_.replan = [kernel = kernel_.weak_from_this(),
                    kept = Launch{&kernel_, range_, launch_.arguments}, accessesOnly,
                    provisional = choice_.provisional](Plan& plan) -> Nanoseconds {
      plan.replannedKernel = kernel.lock();
      if (!plan.replannedKernel) return 0;
      LaunchPlanner planner(kept, plan, provisional);
      planner.complete(plan.add(accessesOnly));
      return static_cast<Nanoseconds>(planner.choice_.nanoseconds);
    };
  }

  [[nodiscard]] std::uint32_t localArgument(const ArgumentInfo& argument) const {
    std::uint32_t bytes = 0;
    std::memcpy(&bytes, &launch_.arguments[argument.offset], sizeof bytes);
    return bytes;
  }

  [[nodiscard]] std::size_t localArgumentBytes() const {
    std::size_t bytes = 0;
    for (const ArgumentInfo& argument : kernel_.info().arguments) {
      if (argument.kind == ArgumentKind::Local) bytes += localArgument(argument);
    }
    return bytes;
  }

  const LoadedCode& chooseCode(std::uint32_t provisional) {
    bool wideIds = false;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      wideIds |= range_.offset[axis] + range_.global[axis] >= kNarrowIdLimit;
    }
    const LoadedCode& generic = kernel_.genericFor(wideIds, volume(local_));
    Tuner* tuner = kernel_.tuner();
    if (wideIds || tuner == nullptr) return generic;
    // Images and printf's buffer would have to be described again.
    const bool mayWait = launch_.images.empty() && generic.code.printfFormats.empty();
    choice_ = provisional != 0 ? tuner->reconsider(provisional, launch_, local_)
                               : tuner->choose(launch_, local_, mayWait ? plan_.commandsAhead : 0);
    if (choice_.variant != nullptr && !canRun(*choice_.variant)) return generic;
    if (choice_.trial != 0) {
      plan_.trial.tuner = std::shared_ptr<Tuner>(kernel_.shared_from_this(), tuner);
      plan_.trial.trial = choice_.trial;
    }
    return choice_.variant != nullptr ? static_cast<const LoadedCode&>(*choice_.variant) : generic;
  }

  [[nodiscard]] bool canRun(const Variant& variant) const {
    const Specialization& shape = variant.specialization;
    if (!shape.block) return volume(local_) <= variant.maxBlockThreads;
    const auto [x, y, z] = *shape.block;
    return x * y * z <= variant.maxBlockThreads && fitsOneGrid(reshapedBlocks(shape));
  }

  [[nodiscard]] Size3 reshapedBlocks(const Specialization& shape) const {
    Size3 blocks{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      blocks[axis] = divideUp(range_.global[axis],
                              std::size_t{(*shape.block)[axis]} * shape.itemsPerThread[axis]);
    }
    if (shape.groupsPerBlock != 0) blocks[0] = divideUp(blocks[0], shape.groupsPerBlock);
    return blocks;
  }

  [[nodiscard]] bool fitsOneGrid(const Size3& blocks) const {
    return std::ranges::equal(blocks, device_.maxGridShape, std::less_equal());
  }

  void preparePrintf(std::unique_ptr<CudaMemory>& buffer) {
    if (!buffer)
      buffer = std::make_unique<CudaMemory>(context_.pool(MemoryKind::Device), kPrintfBufferBytes);
    plan_.use(*buffer);
    header_.printfBuffer = buffer->address();
    const Size3 extent{sizeof(PrintfHeader), 1, 1};
    plan_.add(context_.utilities().fill(packedPlace(Place::Kind::Device, buffer->address(), extent),
                                        extent, std::array<std::byte, 1>{}));
  }

  void fillParameters(Grid& grid) const {
    const KernelInfo& info = kernel_.info();
    const std::size_t images = headerOffset(info.argumentBytes) + sizeof(LaunchHeader);
    const std::size_t bounds = images + code_.code.imageBytes;
    grid.parameters.resize(alignUp(parameterBytes(info, code_.code), kParameterBlockAlignment));
    std::copy_n(launch_.arguments.data(), info.argumentBytes, grid.parameters.data());
    if (code_.code.imageBytes > 0) {
      describeImages(info, code_.code, launch_, {&grid.parameters[images], code_.code.imageBytes});
    }
    if (code_.code.boundsBytes > 0) {
      describeBounds(info, launch_, {&grid.parameters[bounds], code_.code.boundsBytes});
    }

    std::size_t shared = code_.code.dynamicLocalBytes;
    for (const ArgumentInfo& argument : info.arguments) {
      if (argument.kind != ArgumentKind::Local) continue;
      const std::size_t bytes = localArgument(argument);
      const auto offset = static_cast<std::uint32_t>(alignUp(shared, kLocalArgumentAlignment));
      std::memcpy(&grid.parameters[argument.offset], &offset, sizeof offset);
      shared = offset + bytes;
    }
    if (code_.staticSharedBytes + shared > device_.localMemoryBytes) {
      throw Error(CL_OUT_OF_RESOURCES, "Kernel {} needs {} bytes of local memory; {} has {}.",
                  info.name, code_.staticSharedBytes + shared, device_.name,
                  device_.localMemoryBytes);
    }
    grid.sharedBytes = shared;
  }

  void listAccesses(Grid& grid) const {
    const bool hidden = code_.code.hasHiddenAccesses;
    grid.mayOverlap = !hidden;
    grid.reachesHost = hidden;
    for (const auto& [argument, span] : launch_.buffers) {
      const auto* memory = static_cast<const CudaMemory*>(span.memory);
      if (memory != nullptr) plan_.use(*memory);
      if (memory == nullptr || memory->pool().kind() != MemoryKind::Device) {
        grid.mayOverlap = false;
        grid.reachesHost = true;
        continue;
      }
      const std::uint64_t begin = memory->address() + span.offset;
      grid.accesses.push_back({begin, begin + span.size, code_.code.uses[argument].writes});
    }
    for (const auto& [argument, image] : launch_.images) {
      plan_.resources.push_back(static_cast<const CudaImage*>(image));
      // An array has no address, so the object's stands for it.
      const auto identity = reinterpret_cast<std::uint64_t>(image);
      grid.accesses.push_back(
          {identity, identity + 1,
           kernel_.info().arguments[argument].access != CL_KERNEL_ARG_ACCESS_READ_ONLY});
    }
  }

  void place(Grid& grid, const Size3& blocks, const Size3& threads) const {
    std::ranges::copy(blocks, grid.blocks.begin());
    std::ranges::copy(threads, grid.threads.begin());
    LaunchHeader header = header_;
    header.endOfIds = header.globalOffset[0] + header.globalSize[0];
    header.isSmallGrid = std::ranges::max(blocks) < kSmallGridSide ? 1 : 0;
    std::memcpy(&grid.parameters[headerOffset(kernel_.info().argumentBytes)], &header,
                sizeof header);
    std::size_t offset = reciprocalsOffset(kernel_.info(), code_.code);
    for (const LaunchDivisor& divisor : code_.code.divisors) {
      const Reciprocal reciprocal = reciprocalOf(divisor, grid.parameters);
      std::memcpy(&grid.parameters[offset], &reciprocal, sizeof reciprocal);
      offset += sizeof reciprocal;
    }
    const std::size_t warps = volume(blocks) * divideUp(volume(threads), kWarpThreads);
    if (warps * kWarpThreads * 2 >
        std::size_t{device_.multiprocessors} * device_.threadsPerMultiprocessor) {
      grid.mayOverlap = false;
    }
  }

  // Full blocks in place of groups that would leave lanes or multiprocessors idle.
  [[nodiscard]] std::optional<Size3> fullerBlock() const {
    if (!code_.code.takesAnyBlock || code_.specialization.localSize) return std::nullopt;
    const std::size_t threads = volume(local_);
    const bool ragged = range_.global[0] % local_[0] != 0;
    if (threads >= 4UZ * kWarpThreads && threads % kWarpThreads == 0 && !ragged)
      return std::nullopt;
    const bool fewGroups =
        volume(header_.groupCount) < std::size_t{device_.multiprocessors} * kWarpThreads;
    if (range_.local[0] != 0 && fewGroups) return std::nullopt;
    const std::size_t best =
        std::min<std::size_t>(kernel_.bestBlockThreads(range_, 0), code_.maxBlockThreads);
    if (range_.global[0] < best || threads == best) return std::nullopt;
    return Size3{best, 1, 1};
  }

  bool coverWithOneGrid(Grid& grid) const {
    if (const auto& block = code_.specialization.block) {
      place(grid, reshapedBlocks(code_.specialization), {(*block)[0], (*block)[1], (*block)[2]});
      return true;
    }
    if (const std::optional<Size3> block = fullerBlock()) {
      const Size3 blocks{divideUp(range_.global[0], (*block)[0]), range_.global[1],
                         range_.global[2]};
      if (fitsOneGrid(blocks)) {
        place(grid, blocks, *block);
        return true;
      }
    }
    if (volume(header_.groupCount) * volume(local_) != volume(range_.global) ||
        !fitsOneGrid(header_.groupCount)) {
      return false;
    }
    place(grid, header_.groupCount, local_);
    return true;
  }

  // Along each axis: runs of whole groups that CUDA allows, then the smaller last group.
  void coverWithManyGrids() {
    struct Stretch {
      std::size_t firstGroup;
      std::size_t groups;
      std::size_t threads;
    };
    std::array<std::vector<Stretch>, 3> stretches;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::size_t whole = range_.global[axis] / local_[axis];
      const std::size_t most = device_.maxGridShape[axis];
      if (whole / most > kMostGrids) throwTooLarge();
      for (std::size_t first = 0; first < whole; first += most) {
        stretches[axis].push_back({first, std::min(most, whole - first), local_[axis]});
      }
      if (const std::size_t rest = range_.global[axis] % local_[axis])
        stretches[axis].push_back({whole, 1, rest});
    }
    if (stretches[0].size() * stretches[1].size() * stretches[2].size() > kMostGrids)
      throwTooLarge();

    const Grid model = std::get<Grid>(std::move(plan_.operations.back().step));
    plan_.operations.pop_back();
    for (const Stretch& z : stretches[2]) {
      for (const Stretch& y : stretches[1]) {
        for (const Stretch& x : stretches[0]) {
          header_.firstGroup = {x.firstGroup, y.firstGroup, z.firstGroup};
          for (std::size_t axis = 0; axis < 3; ++axis) {
            header_.firstId[axis] = range_.offset[axis] + header_.firstGroup[axis] * local_[axis];
          }
          place(plan_.add(model), {x.groups, y.groups, z.groups},
                {x.threads, y.threads, z.threads});
        }
      }
    }
  }

  [[noreturn]] void throwTooLarge() const {
    throw Error(CL_OUT_OF_RESOURCES, "A range of {}×{}×{} work-items needs over {} CUDA grids.",
                range_.global[0], range_.global[1], range_.global[2], kMostGrids);
  }

  static constexpr std::size_t kMostGrids = 1UZ << 18;

  const Launch& launch_;
  const NdRange& range_;
  Plan& plan_;
  CudaKernel& kernel_;
  Context& context_;
  const DeviceAttributes& device_;
  Size3 local_;
  Tuner::Choice choice_;
  const LoadedCode& code_;
  LaunchHeader header_{};
};

}  // namespace

void planLaunch(const Launch& launch, std::unique_ptr<CudaMemory>& printfBuffer, Plan& plan) {
  LaunchPlanner(launch, plan).run(printfBuffer);
}

}  // namespace cuttle
