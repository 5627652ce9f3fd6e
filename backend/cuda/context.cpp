#include "context.h"

#include <cuttle/host.h>

namespace cuttle {
namespace {

constexpr std::size_t kMostStackBytes = 512UZ << 10;

}  // namespace

Context::Context(CUdevice device, const DeviceAttributes& attributes, const Target& target)
    : device_(device), attributes_(attributes), target_(target) {
  if (const CUresult result = cuda().cuDevicePrimaryCtxRetain(&handle_, device);
      result != CUDA_SUCCESS) {
    throw Error(CL_DEVICE_NOT_AVAILABLE, "{} cannot be opened: {}.", attributes.name,
                describe(result));
  }
}

UtilityKernels& Context::utilities() {
  return utilities_.get([this] { return std::make_unique<UtilityKernels>(*this); });
}

void Context::allocateOrThrow(std::size_t bytes, const std::function<CUresult()>& allocate,
                              Waiting waiting) {
  CUresult result = allocate();
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    if (waiting == Waiting::Allowed) {
      housekeeper_.releaseAll();
    } else {
      for (MemoryPool& each : pools_) each.trim(hostNow(), waiting);
    }
    result = allocate();
  }
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    throw Error(CL_MEM_OBJECT_ALLOCATION_FAILURE, "{} bytes were asked for, and {} has {} free.",
                bytes, attributes_.name, managedBudget_.left());
  }
  check(result);
}

std::size_t Context::unusedMemory() const {
  const CurrentContext current(handle_);
  std::size_t unused = 0;
  std::size_t total = 0;
  check(cuda().cuMemGetInfo(&unused, &total));
  return unused;
}

void Context::growStacks(std::size_t threadBytes) {
  if (threadBytes > kMostStackBytes) {
    throw Error(CL_OUT_OF_RESOURCES,
                "A work-item needs {} bytes of private memory, and may have {}.", threadBytes,
                kMostStackBytes);
  }
  const std::lock_guard lock(growingStacks_);
  const CurrentContext current(handle_);
  std::size_t limit = 0;
  check(cuda().cuCtxGetLimit(&limit, CU_LIMIT_STACK_SIZE));
  try {
    if (limit < threadBytes) {
      allocateOrThrow(
          threadBytes * attributes_.multiprocessors * attributes_.threadsPerMultiprocessor,
          [&] { return cuda().cuCtxSetLimit(CU_LIMIT_STACK_SIZE, threadBytes); });
    }
  } catch (const CudaError&) {
    throw;
  } catch (const Error& lack) {
    throw Error(lack.code(), "For {} bytes of private memory a work-item, {}", threadBytes,
                lack.what());
  }
  stackBytes_.store(std::max(limit, threadBytes), std::memory_order_release);
}

void Context::reportFault(std::string_view cause) {
  if (!faultReported_.exchange(true)) printLine(explainFault(cause, streams_.kernelsInFlight()));
}

void Context::reportIfKernelFault(CUresult result) {
  constexpr std::array kFaults{CUDA_ERROR_ILLEGAL_ADDRESS,
                               CUDA_ERROR_MISALIGNED_ADDRESS,
                               CUDA_ERROR_INVALID_ADDRESS_SPACE,
                               CUDA_ERROR_ILLEGAL_INSTRUCTION,
                               CUDA_ERROR_INVALID_PC,
                               CUDA_ERROR_HARDWARE_STACK_ERROR,
                               CUDA_ERROR_LAUNCH_TIMEOUT,
                               CUDA_ERROR_LAUNCH_FAILED};
  if (std::ranges::contains(kFaults, result)) reportFault(describe(result));
}

void Context::reach(const Context& peer) const {
  int possible = 0;
  cuda().cuDeviceCanAccessPeer(&possible, device_, peer.device_);
  if (possible == 0) return;
  const CurrentContext current(handle_);
  // Without it, CUDA copies by way of the host.
  cuda().cuCtxEnablePeerAccess(peer.handle_, 0);
}

}  // namespace cuttle
