#include "ptx/launch.h"

#include <atomic>
#include <cfenv>
#include <chrono>
#include <mutex>

#include "cuttle/host.h"
#include "run/block.h"

namespace cuttle::ptx {
namespace {

// A grid that ends sooner than this runs on the calling thread alone.
constexpr std::chrono::microseconds kSoloTime{1000};
// A block that has yielded this often may be waiting for one that has not started.
constexpr U32 kYieldsBeforeAdmitting = 16;
constexpr U32 kWarpsPerMultiprocessor = 64;
constexpr U32 kBlocksPerMultiprocessor = 32;

// The application may have changed the rounding mode, or how subnormal numbers are treated.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;
  ~DefaultFloatingPoint() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

class GridRun {
 public:
  explicit GridRun(const Grid& grid)
      : grid_(grid),
        blocks_(U64{grid.launch.grid[0]} * grid.launch.grid[1] * grid.launch.grid[2]),
        maxResident_(grid.launch.multiprocessors *
                     std::min(kBlocksPerMultiprocessor, kWarpsPerMultiprocessor / grid.warps)) {}

  std::optional<Fault> run() {
    work(blocks_ > 1);
    for (std::thread& helper : helpers_) helper.join();
    return std::move(fault_);
  }

 private:
  void work(bool mayRecruit) {
    const DefaultFloatingPoint environment;
    try {
      runBlocks(mayRecruit);
    } catch (FaultRaised& raised) {
      stop(std::move(raised.fault));
    } catch (const std::bad_alloc&) {
      stop({FaultKind::StackOverflow, "The host has no memory left for the kernel's threads."});
    }
  }

  void stop(Fault fault) {
    const std::scoped_lock lock(mutex_);
    if (!stopped_.exchange(true)) fault_ = std::move(fault);
  }

  bool startNext(Block& block) {
    const U64 index = nextBlock_.fetch_add(1, std::memory_order_relaxed);
    if (index < blocks_) block.start(index);
    return index < blocks_;
  }

  [[nodiscard]] bool blocksRemain() const {
    return nextBlock_.load(std::memory_order_relaxed) < blocks_;
  }

  void runBlocks(bool mayRecruit) {
    const auto recruitAt = std::chrono::steady_clock::now() + kSoloTime;
    ResourceCache resources(grid_);
    std::vector<std::unique_ptr<Block>> resident;
    const auto admit = [&] {
      auto block = std::make_unique<Block>(grid_, resources);
      if (startNext(*block)) resident.push_back(std::move(block));
    };
    admit();
    for (U32 yields = 0; !resident.empty() && !stopped_.load(std::memory_order_relaxed);) {
      for (std::unique_ptr<Block>& block : resident) {
        if (!block->run()) {
          yields += block->yielded ? 1 : 0;
          continue;
        }
        yields = 0;
        if (!startNext(*block)) block.reset();
      }
      std::erase(resident, nullptr);
      if (yields > kYieldsBeforeAdmitting) {
        yields = 0;
        if (resident.size() < maxResident_ && blocksRemain()) admit();
      }
      if (mayRecruit && std::chrono::steady_clock::now() > recruitAt) {
        mayRecruit = false;
        recruit();
      }
    }
  }

  void recruit() {
    const U64 wanted = std::min<U64>(usableCores(), blocks_) - 1;
    helpers_.reserve(wanted);
    try {
      while (helpers_.size() < wanted && blocksRemain()) {
        helpers_.push_back(startThread("cuttle-ptx", [this] { work(false); }));
      }
    } catch (const std::system_error& error) {
      log(error.what());  // The threads that there are will do.
    }
  }

  const Grid& grid_;
  const U64 blocks_;
  const U32 maxResident_;
  std::atomic<U64> nextBlock_ = 0;
  std::atomic<bool> stopped_ = false;
  std::mutex mutex_;
  std::optional<Fault> fault_;
  std::vector<std::thread> helpers_;
};

}  // namespace

std::optional<Fault> run(const Entry& entry, const Launch& launch, const Resources& resources) {
  const Grid grid(entry, launch, resources);
  return GridRun(grid).run();
}

}  // namespace cuttle::ptx
