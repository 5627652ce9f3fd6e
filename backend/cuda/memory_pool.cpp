#include "memory_pool.h"

#include <bit>
#include <shared_mutex>

#include "context.h"

namespace cuttle {
namespace {

constexpr std::size_t kHostPageBytes = 4096;
constexpr std::size_t kLargePageBytes = 2UZ << 20;
constexpr std::size_t kMostIdleHostBytes = 1UZ << 30;
constexpr int kReuseCandidates = 8;

struct HostBlocks {
  struct Entry {
    std::uint64_t start;
    MemoryKind kind;
  };
  std::shared_mutex mutex;
  std::map<std::uint64_t, Entry> byEnd;
};

HostBlocks& hostBlocks() {
  static HostBlocks& blocks = *new HostBlocks;
  return blocks;
}

// Eight sizes to each power of two, so that similar requests share blocks.
std::size_t blockSize(std::size_t bytes, MemoryKind kind) {
  const std::size_t smallest = kind == MemoryKind::Device ? kBaseAlignmentBytes : kHostPageBytes;
  const std::size_t step = std::clamp(std::bit_floor(bytes) / 8, smallest, kLargePageBytes);
  return std::max(step, (bytes + step - 1) / step * step);
}

}  // namespace

std::optional<MemoryKind> kindOfHostMemory(const void* pointer) {
  const auto address = reinterpret_cast<std::uint64_t>(pointer);
  HostBlocks& blocks = hostBlocks();
  const std::shared_lock lock(blocks.mutex);
  const auto found = blocks.byEnd.upper_bound(address);
  if (found == blocks.byEnd.end() || address < found->second.start) return std::nullopt;
  return found->second.kind;
}

MemoryPool::Block MemoryPool::take(std::size_t bytes, Waiting waiting) {
  const std::size_t size = blockSize(bytes, kind_);
  if (std::optional<Block> block = reuse(size)) return std::move(*block);

  const std::size_t mostIdle = kind_ == MemoryKind::Device
                                   ? context_.attributes().globalMemoryBytes / 4
                                   : kMostIdleHostBytes;
  std::unique_lock lock(mutex_);
  const bool hoarding = idleBytes_ > mostIdle;
  lock.unlock();
  if (hoarding) trim(hostNow(), waiting);
  return allocate(size, waiting);
}

std::optional<MemoryPool::Block> MemoryPool::reuse(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  auto chosen = idle_.end();
  auto candidate = idle_.lower_bound(bytes);
  for (int tried = 0; tried < kReuseCandidates && candidate != idle_.end() &&
                      candidate->first <= bytes + bytes / 8;
       ++tried, ++candidate) {
    if (areFinished(candidate->second.uses)) {
      candidate->second.uses.clear();
      chosen = candidate;
      break;
    }
    // The host writes to the other kinds at once, where no stream can order it.
    if (kind_ == MemoryKind::Device && chosen == idle_.end()) chosen = candidate;
  }
  if (chosen == idle_.end()) return std::nullopt;
  idleBytes_ -= chosen->first;
  return std::move(idle_.extract(chosen).mapped());
}

MemoryPool::Block MemoryPool::allocate(std::size_t bytes, Waiting waiting) {
  const CurrentContext current(context_.handle());
  CUdeviceptr address = 0;
  const auto askCuda = [&] {
    if (kind_ == MemoryKind::Device) return cuda().cuMemAlloc(&address, bytes);
    if (kind_ == MemoryKind::Shared) {
      return cuda().cuMemAllocManaged(&address, bytes, CU_MEM_ATTACH_GLOBAL);
    }
    void* pinned = nullptr;
    const CUresult result =
        cuda().cuMemHostAlloc(&pinned, bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    address = reinterpret_cast<CUdeviceptr>(pinned);
    return result;
  };
  const auto attempt = [&] {
    if (!context_.managedBudget().take(kind_, bytes)) return CUDA_ERROR_OUT_OF_MEMORY;
    const CUresult result = askCuda();
    if (result != CUDA_SUCCESS) context_.managedBudget().giveBack(kind_, bytes);
    return result;
  };
  context_.allocateOrThrow(bytes, attempt, waiting);
  if (kind_ != MemoryKind::Device) {
    const std::lock_guard lock(hostBlocks().mutex);
    hostBlocks().byEnd[address + bytes] = {address, kind_};
  }
  return {address, bytes};
}

void MemoryPool::giveBack(Block block) {
  block.releasedAt = hostNow();
  {
    const std::lock_guard lock(mutex_);
    idleBytes_ += block.bytes;
    // At the front of its size, so that a loop gets the same address again.
    const std::size_t bytes = block.bytes;
    idle_.emplace_hint(idle_.lower_bound(bytes), bytes, std::move(block));
  }
  context_.housekeeper().wake();
}

void MemoryPool::trim(Nanoseconds time, Waiting waiting) {
  const CurrentContext current(context_.handle());
  std::vector<Block> old;
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(idle_, [&](const auto& entry) {
      if (entry.second.releasedAt > time) return false;
      if (waiting == Waiting::Forbidden && !areFinished(entry.second.uses)) return false;
      idleBytes_ -= entry.first;
      old.push_back(entry.second);
      return true;
    });
  }
  for (const Block& block : old) {
    waitFor(block.uses);
    if (kind_ != MemoryKind::Device) {
      const std::lock_guard lock(hostBlocks().mutex);
      hostBlocks().byEnd.erase(block.address + block.bytes);
    }
    if (kind_ == MemoryKind::Pinned) {
      cuda().cuMemFreeHost(reinterpret_cast<void*>(block.address));
    } else {
      cuda().cuMemFree(block.address);
    }
    context_.managedBudget().giveBack(kind_, block.bytes);
  }
}

bool MemoryPool::holdsMemory() const {
  const std::lock_guard lock(mutex_);
  return !idle_.empty();
}

}  // namespace cuttle
