#pragma once

#include <cuttle/device.h>

#include <functional>

#include "driver.h"
#include "housekeeper.h"
#include "idle_gate.h"
#include "lazy.h"
#include "managed_budget.h"
#include "memory_pool.h"
#include "notifier.h"
#include "stager.h"
#include "stream_set.h"
#include "timekeeping.h"
#include "utility_kernels.h"

namespace cuttle {

// An open device: its primary CUDA context and what its streams share. It is never destroyed.
class Context {
 public:
  // Throws CL_DEVICE_NOT_AVAILABLE.
  Context(CUdevice device, const DeviceAttributes& attributes, const Target& target);

  [[nodiscard]] CUdevice device() const { return device_; }
  [[nodiscard]] CUcontext handle() const { return handle_; }
  [[nodiscard]] const DeviceAttributes& attributes() const { return attributes_; }
  [[nodiscard]] const Target& target() const { return target_; }

  MemoryPool& pool(MemoryKind kind) { return pools_[std::to_underlying(kind)]; }
  std::span<MemoryPool> pools() { return pools_; }
  ManagedBudget& managedBudget() { return managedBudget_; }
  Housekeeper& housekeeper() { return housekeeper_; }
  StreamSet& streams() { return streams_; }
  IdleGate& idleGate() { return idleGate_; }
  Notifier& notifier() { return notifier_; }
  Stager& stager() { return stager_; }
  GpuClock& clock() { return clock_; }
  // Waits for them to be loaded.
  UtilityKernels& utilities();

  // Runs `release` on a background thread, with the context current, once `uses` have finished.
  void releaseAfter(Uses uses, std::function<void()> release) {
    housekeeper_.releaseAfter(std::move(uses), std::move(release));
  }

  // Calls `allocate`, and on CUDA_ERROR_OUT_OF_MEMORY again once idle memory has been given back.
  // Throws CL_MEM_OBJECT_ALLOCATION_FAILURE with the bytes asked and free. The context is current.
  void allocateOrThrow(std::size_t bytes, const std::function<CUresult()>& allocate,
                       Waiting waiting = Waiting::Allowed);
  // What CUDA has left to give.
  [[nodiscard]] std::size_t unusedMemory() const;

  // CUDA would grow its threads' stacks in the launch, where a lack of memory is too late to
  // refuse.
  void reserveStacks(std::size_t threadBytes) {
    if (threadBytes > stackBytes_.load(std::memory_order_acquire)) growStacks(threadBytes);
  }

  // Lets this device reach the other's memory, where the hardware can.
  void reach(const Context& peer) const;

  // Prints the cause and the kernels in flight, for the first caller only.
  void reportFault(std::string_view cause);
  // Once CUDA has shut down at exit, every stream fails, and so does all that waits for one.
  void reportNoMoreFaults() { faultReported_ = true; }

  // Any CUDA call may be the first to meet a kernel's fault, and the program may never wait for
  // that kernel. The caller holds no lock.
  auto reportingFaults(const auto& work) try { return work(); } catch (const CudaError& error) {
    reportIfKernelFault(error.result());
    throw;
  }

 private:
  void growStacks(std::size_t threadBytes);
  void reportIfKernelFault(CUresult result);

  CUdevice device_;
  CUcontext handle_ = nullptr;
  const DeviceAttributes& attributes_;
  const Target& target_;
  std::array<MemoryPool, 3> pools_{
      {{*this, MemoryKind::Device}, {*this, MemoryKind::Pinned}, {*this, MemoryKind::Shared}}};
  ManagedBudget managedBudget_{*this};
  Housekeeper housekeeper_{*this};
  StreamSet streams_{*this};
  IdleGate idleGate_{streams_};
  Notifier notifier_;
  Stager stager_{*this};
  GpuClock clock_;
  Lazy<UtilityKernels> utilities_;
  std::mutex growingStacks_;
  std::atomic<std::size_t> stackBytes_ = 0;
  std::atomic<bool> faultReported_ = false;
};

}  // namespace cuttle
