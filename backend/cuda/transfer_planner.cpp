#include "transfer_planner.h"

#include "box_copy.h"
#include "context.h"
#include "image.h"

namespace cuttle {
namespace {

using Kind = Place::Kind;

constexpr std::size_t kScratchBytes = 512UZ << 10;
constexpr std::size_t kLargestScratchTransfer = 128UZ << 10;
// Past these, a copy engine is faster than a kernel by more than it costs to break a graph.
constexpr std::size_t kLargestKernelCopyOverBus = 32UZ << 10;
constexpr std::size_t kLargestKernelCopyOfARow = 4UZ << 20;
constexpr std::size_t kWideStoreBytes = 16;

void useRegion(const Region& region, Plan& plan) {
  if (const auto* part = std::get_if<MemoryRegion>(&region)) {
    plan.use(static_cast<const CudaMemory&>(*part->memory));
  } else if (const auto* image = std::get_if<ImageRegion>(&region)) {
    plan.resources.push_back(static_cast<const CudaImage*>(image->image));
  }
}

void fillOnHost(const Place& to, const Fill& fill) {
  for (std::size_t z = 0; z < fill.extent[2]; ++z) {
    for (std::size_t y = 0; y < fill.extent[1]; ++y) {
      std::byte* row = to.at({0, y, z}).host();
      for (std::size_t x = 0; x < fill.extent[0]; ++x) {
        row[x] = fill.pattern[x & (fill.patternBytes - 1)];
      }
    }
  }
}

}  // namespace

void TransferPlanner::plan(const Copy& copy, Plan& plan) {
  Size3 extent = copy.extent;
  if (volume(extent) == 0) return;
  Place from = placeOf(copy.from, extent);
  Place to = placeOf(copy.to, extent);
  mergeRows(from, to, extent);
  useRegion(copy.from, plan);
  useRegion(copy.to, plan);

  const bool withinHost = from.isOnHost() && to.isOnHost();
  if (from.kind != Kind::Pageable && to.kind != Kind::Pageable && !withinHost) {
    planOnDevice(from, to, extent, plan);
    return;
  }
  if (withinHost || !planThroughScratch(from, to, extent, plan)) {
    plan.add(HostWork{
        [&stager = context_.stager(), from, to, extent] { stager.transfer(from, to, extent); }});
  }
  if (to.kind == Kind::Pageable) expectHostWrite({to.address, to.end(extent)}, plan.sequence);
}

// A small write takes its bytes now, and a small read is delivered when it completes. So neither
// makes the host wait for the device.
bool TransferPlanner::planThroughScratch(const Place& from, const Place& to, const Size3& extent,
                                         Plan& plan) {
  const std::size_t bytes = (volume(extent) + 255) & ~255UZ;
  const bool isWrite = from.kind == Kind::Pageable;
  if (bytes > kLargestScratchTransfer) return false;
  if (isWrite && hasHostWritesInFlight() &&
      hostWrites_.overlaps({from.address, from.end(extent)})) {
    return false;
  }
  if (progress_.completed() >= lastScratchUse_) scratchUsed_ = 0;
  if (scratchUsed_ + bytes > kScratchBytes) return false;
  if (!scratch_) {
    scratch_ = std::make_unique<CudaMemory>(context_.pool(MemoryKind::Pinned), kScratchBytes);
  }

  const Place slot = packedPlace(Kind::Pinned, scratch_->address() + scratchUsed_, extent);
  if (isWrite) {
    copyOnHost(from, slot, extent);
    planOnDevice(slot, to, extent, plan);
  } else {
    plan.add(Delivery{slot, to, extent});
    planOnDevice(from, slot, extent, plan);
  }
  scratchUsed_ += bytes;
  lastScratchUse_ = plan.sequence;
  return true;
}

bool TransferPlanner::isLocal(const Place& place) const {
  return place.kind == Kind::Device && place.owner == &context_;
}

void TransferPlanner::planOnDevice(const Place& from, const Place& to, const Size3& extent,
                                   Plan& plan) {
  const std::size_t bytes = volume(extent);
  bool byKernel = false;
  if (isLocal(from) && isLocal(to)) {
    byKernel = bytes <= kLargestKernelCopyOfARow || bytes != extent[0];
  } else if ((isLocal(from) && to.isOnHost()) || (from.isOnHost() && isLocal(to))) {
    // A kernel joins the graph of the commands after it. Alone, it only adds a trip over the bus.
    const bool isLoneWrite = plan.isAwaited && from.isOnHost() && bytes == extent[0];
    byKernel = bytes <= kLargestKernelCopyOverBus && !isLoneWrite;
  }
  if (byKernel) {
    plan.add(context_.utilities().copy(from, to, extent));
  } else {
    plan.add(StreamCall{
        [from, to, extent](CUstream stream) { copyInStream(from, to, extent, stream); }});
  }
}

void TransferPlanner::plan(const Fill& fill, Plan& plan) {
  if (volume(fill.extent) == 0) return;
  const Place to = placeOf(fill.to, fill.extent);
  const std::span pattern(fill.pattern.data(), fill.patternBytes);
  useRegion(fill.to, plan);
  if (to.kind == Kind::Pageable) {
    plan.add(HostWork{[to, fill] { fillOnHost(to, fill); }});
    expectHostWrite({to.address, to.end(fill.extent)}, plan.sequence);
    return;
  }
  if (to.kind == Kind::Array) {
    auto& image = static_cast<CudaImage&>(*std::get<ImageRegion>(fill.to).image);
    plan.add(context_.utilities().fill(image, to, fill.extent, pattern));
    return;
  }

  const std::size_t bytes = volume(fill.extent);
  const std::size_t head = -to.address % kWideStoreBytes;
  if (bytes != fill.extent[0] || bytes <= kLargestKernelCopyOverBus || head % pattern.size() != 0 ||
      pattern.size() >= kWideStoreBytes) {
    plan.add(context_.utilities().fill(to, fill.extent, pattern));
    return;
  }
  // Ragged ends go by themselves, so that the rest takes wide stores.
  const std::size_t tail = (bytes - head) % kWideStoreBytes;
  std::uint64_t address = to.address;
  for (const std::size_t part : {head, bytes - head - tail, tail}) {
    const Size3 extent{part, 1, 1};
    if (part != 0)
      plan.add(context_.utilities().fill(packedPlace(to.kind, address, extent), extent, pattern));
    address += part;
  }
}

void TransferPlanner::plan(const Prefetch& prefetch, Plan& plan) {
  const auto& memory = static_cast<const CudaMemory&>(*prefetch.span.memory);
  plan.use(memory);
  if (memory.pool().kind() != MemoryKind::Shared || prefetch.span.size == 0 ||
      !context_.attributes().hasConcurrentManagedAccess) {
    return;
  }
  plan.add(
      StreamCall{[address = memory.address() + prefetch.span.offset, bytes = prefetch.span.size,
                  device = prefetch.toHost ? CU_DEVICE_CPU : context_.device()](CUstream stream) {
        cuda().cuMemPrefetchAsync(address, bytes, device, stream);  // Only a hint, so it may fail.
      }});
}

void TransferPlanner::expectHostWrite(const Access& range, Sequence sequence) {
  hostWrites_ = hasHostWritesInFlight() ? Access{std::min(hostWrites_.begin, range.begin),
                                                 std::max(hostWrites_.end, range.end)}
                                        : range;
  lastHostWrite_ = sequence;
}

}  // namespace cuttle
