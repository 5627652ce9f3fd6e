#pragma once

// A program, a compiler and a GPU in simulated time, around the real tuner and disk cache.

#include <cuttle/device.h>

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "tuning/tuner.h"

namespace cuttle::test {

// Sets an environment variable until the end of a scope.
class ScopedSetting {
 public:
  ScopedSetting(const char* name, const std::string& value);
  ScopedSetting(const ScopedSetting&) = delete;
  ScopedSetting& operator=(const ScopedSetting&) = delete;
  ~ScopedSetting();

 private:
  const char* name_;
  std::optional<std::string> previous_;
};

class FakeMemory final : public cuttle::Memory {
 public:
  explicit FakeMemory(std::uint64_t address) : address_(address) {}
  [[nodiscard]] std::uint64_t address() const override { return address_; }
  [[nodiscard]] std::vector<Milestone> users() const override { return {}; }

 private:
  std::uint64_t address_;
};

// A launch of `kernel void k(global const float* in, global float* out, int n, int step, float x)`.
struct Call {
  static FakeMemory first, second;

  MemorySpan in{&first, 0, 1 << 20};
  MemorySpan out{&second, 0, 1 << 20};
  std::int32_t n = 1024;
  std::int32_t step = 0;
  float x = 1;
  Size3 global{2048, 2048, 1};
  Size3 local{32, 8, 1};
  Size3 offset{};
};

// Its key is new, so the disk cache knows nothing of it.
struct FakeKernel {
  FakeKernel();

  KernelInfo info;
  KernelCode code;
  Digest key{};
};

// One run of a program. It throws if a launch gets a variant whose assumptions are false.
class Simulation final : public VariantSource {
 public:
  // Microseconds for a launch; the specialisation is null for the generic code.
  using Cost = std::function<double(const Specialization*, const Call&)>;

  Simulation(const FakeKernel& kernel, Cost cost, bool creatorWaits = false);

  std::shared_ptr<const Variant> build(const Specialization& specialization) override;
  void inBackground(std::function<void()> task) override;

  // Leaves its time unreported until drain().
  const Variant* enqueue(const Call& call = {});
  // The two halves of enqueue(), for a launch that waits in a long queue between them.
  [[nodiscard]] Tuner::Choice chooseBehind(std::uint64_t commands, const Call& call = {}) const;
  const Variant* start(Tuner::Choice choice, const Call& call = {});
  void drain();
  void runBackground();
  // Launches, waits, and lets the background catch up. Returns the last launch's variant.
  const Variant* run(const Call& call = {}, int count = 1);
  // As exit() does: no destructor runs, and what is queued in the background is lost.
  void exitAbruptly();

  std::vector<Specialization> builds;
  int trials = 0;
  double microseconds = 0;
  bool buildsFail = false;
  std::uint32_t maxBlockThreads = 1024;
  std::unique_ptr<Tuner> tuner;

  ~Simulation() override { tuner.reset(); }

 private:
  const FakeKernel& kernel_;
  Cost cost_;
  std::mutex mutex_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::pair<std::uint64_t, double>> inFlight_;
};

}  // namespace cuttle::test
