#include "housekeeper.h"

#include <cuttle/host.h>

#include "context.h"

namespace cuttle {
namespace {

constexpr auto kSweepInterval = std::chrono::milliseconds(250);
constexpr Nanoseconds kIdleMemoryLifetime = 3000 * kMillisecond;
constexpr std::size_t kMostDeferredReleases = 256;

}  // namespace

void Housekeeper::releaseAfter(Uses uses, std::function<void()> release) {
  {
    const std::lock_guard lock(mutex_);
    releases_.push_back({std::move(uses), std::move(release)});
    if (releases_.size() % kMostDeferredReleases == 0) woken_.notify_one();
  }
  wake();
}

void Housekeeper::wake() noexcept try {
  if (awake_.exchange(true)) return;
  const std::lock_guard lock(mutex_);
  if (!started_) startThread("cuttle-tidy", [this] { serve(); }).detach();
  started_ = true;
  woken_.notify_one();
} catch (const std::exception& error) {
  awake_ = false;
  log(error.what());
}

std::vector<Housekeeper::Release> Housekeeper::takeReleases() {
  const std::lock_guard lock(mutex_);
  return std::exchange(releases_, {});
}

void Housekeeper::releaseAll() {
  const std::lock_guard releasing(releasing_);
  const CurrentContext current(context_.handle());
  for (const Release& release : takeReleases()) {
    waitFor(release.uses);
    release.run();
  }
  for (MemoryPool& pool : context_.pools()) pool.trim(hostNow());
}

void Housekeeper::serve() {
  std::unique_lock lock(mutex_);
  for (;;) {
    woken_.wait(lock, [this] { return awake_.load(); });
    woken_.wait_for(lock, kSweepInterval);
    awake_ = false;
    lock.unlock();
    try {
      sweep();
    } catch (const std::exception& error) {
      log(error.what());
    }
    if (std::ranges::any_of(context_.pools(), &MemoryPool::holdsMemory)) awake_ = true;
    lock.lock();
    if (!releases_.empty()) awake_ = true;
  }
}

void Housekeeper::sweep() {
  const std::lock_guard releasing(releasing_);
  const CurrentContext current(context_.handle());
  const bool idle = context_.streams().areIdle();
  std::vector<Release> releases = takeReleases();
  const bool due = idle || releases.size() >= kMostDeferredReleases;
  for (Release& release : releases) {
    if (due && areFinished(release.uses)) {
      release.run();
    } else {
      const std::lock_guard lock(mutex_);
      releases_.push_back(std::move(release));
    }
  }
  if (!idle) return;
  for (MemoryPool& pool : context_.pools()) pool.trim(hostNow() - kIdleMemoryLifetime);
}

}  // namespace cuttle
