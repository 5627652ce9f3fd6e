#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

namespace cuttle {

using Nanoseconds = std::int64_t;

inline constexpr Nanoseconds kMicrosecond = 1'000;
inline constexpr Nanoseconds kMillisecond = 1'000'000;

inline Nanoseconds hostNow() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Paces a polling loop. It spins at first, then sleeps for a small part of the time that has
// passed.
class Patience {
 public:
  struct Temper {
    Nanoseconds spinTime;
    int sleepsPerWait;
  };
  static constexpr Temper kPrompt{4 * kMillisecond, 64};
  // The device has more to do after what is awaited, so being a little late costs nothing.
  static constexpr Temper kWithWorkInHand{300 * kMicrosecond, 4};

  Patience() = default;
  explicit Patience(Temper temper) : temper_(temper) {}

  void pause() {
    const Nanoseconds waited = elapsed();
    if (waited > temper_.spinTime) {
      std::this_thread::sleep_for(
          std::chrono::nanoseconds(std::min(waited / temper_.sleepsPerWait, kLongestSleep)));
    } else if (waited > kYieldTime) {
      std::this_thread::yield();
    }
  }

  [[nodiscard]] Nanoseconds elapsed() const { return hostNow() - start_; }

 private:
  static constexpr Nanoseconds kYieldTime = 100 * kMicrosecond;
  static constexpr Nanoseconds kLongestSleep = 2 * kMillisecond;

  Temper temper_ = kPrompt;
  Nanoseconds start_ = hostNow();
};

// Converts the GPU's timestamps to the host's clock. Each was taken between two known host times,
// and the offset moves only as far as these demand, which also follows the clocks' drift.
class GpuClock {
 public:
  Nanoseconds toHost(std::uint64_t timestamp, Nanoseconds notBefore, Nanoseconds notAfter) {
    const auto gpu = static_cast<Nanoseconds>(timestamp);
    const Nanoseconds offset = offset_.load(std::memory_order_relaxed);
    const Nanoseconds host = offset == 0 ? notAfter : std::clamp(gpu + offset, notBefore, notAfter);
    if (host - gpu != offset) offset_.store(host - gpu, std::memory_order_relaxed);
    return host;
  }

 private:
  std::atomic<Nanoseconds> offset_ = 0;
};

}  // namespace cuttle
