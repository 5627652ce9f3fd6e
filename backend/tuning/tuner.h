#pragma once

// Chooses, by measurement, which specialised code runs each launch of one kernel on one device.

#include <cuttle/command.h>
#include <cuttle/kernel_code.h>

#include <cstdint>
#include <functional>
#include <memory>

namespace cuttle {

// Code that is loaded on the device. The backend derives from it.
struct Variant {
  virtual ~Variant() = default;
  Specialization specialization;
  KernelCode code;  // Without its PTX.
  std::uint32_t maxBlockThreads = 0;
  std::uint32_t registers = 0;
};

// What a tuner asks of the backend.
class VariantSource {
 public:
  virtual ~VariantSource() = default;
  // Generates (or reads from the disk cache), assembles and loads. Blocks; null on failure. The
  // variant is unloaded once it is dropped and its launches have finished.
  virtual std::shared_ptr<const Variant> build(const Specialization& specialization) = 0;
  // Runs a task on a background thread, if the kernel still exists, and keeps it alive meanwhile.
  virtual void inBackground(std::function<void()> task) = 0;
};

struct TunedKernel {
  const KernelInfo& info;
  const KernelCode& generic;
  Digest key;  // Names the kernel, its code and the device model, for the disk cache.
  std::uint32_t multiprocessors = 0;
  // clCreateKernel waits for createTuner, which may then compile what an earlier run left due.
  bool creatorWaits = false;
};

class Tuner {
 public:
  struct Choice {
    // Null for the generic code. It stays valid until the tuner is destroyed.
    const Variant* variant = nullptr;
    // Not 0: time this launch alone, which costs a few microseconds, and report it with this.
    std::uint64_t trial = 0;
    // Not 0: better code may be known by the launch's turn, so reconsider() it then, with this.
    std::uint32_t provisional = 0;
    // From reconsider(): about how long it will run, or 0 if nothing is left to learn.
    float nanoseconds = 0;
  };

  virtual ~Tuner() = default;
  // Called for each launch, from any thread. `local` is the size that the kernel will see. A
  // variant with Specialization::block is launched as that field says; any other like the generic
  // code, but always in blocks of `local` if it has Specialization::localSize.
  // `commandsAhead` are unfinished before it; with 0, the choice is never provisional.
  virtual Choice choose(const Launch& launch, const Size3& local, std::uint64_t commandsAhead) = 0;
  // The launch needs only its range.
  virtual Choice reconsider(std::uint32_t provisional, const Launch& launch,
                            const Size3& local) = 0;
  // Called from any thread, with a stream's lock held, before the launch is seen to be complete.
  virtual void report(std::uint64_t trial, std::uint64_t nanoseconds) = 0;
};

// Called on a background thread once the generic code is loaded; the first launch waits for it.
// Null when specialisation is off. The arguments outlive the tuner. A process may exit without
// releasing its kernels.
std::unique_ptr<Tuner> createTuner(const TunedKernel& kernel, VariantSource& source);

}  // namespace cuttle
