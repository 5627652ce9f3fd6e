#pragma once

// The CUDA driver, found at run time.

#include <cuda.h>
#include <cuttle/error.h>

#include <source_location>
#include <string>

// Cuttle runs on drivers from CUDA 12.2, which lack what newer headers rename these to.
#undef cuMemPrefetchAsync
extern "C" CUresult cuMemPrefetchAsync(CUdeviceptr, size_t, CUdevice, CUstream);
#undef cuGraphAddDependencies
extern "C" CUresult cuGraphAddDependencies_v2(CUgraph, const CUgraphNode*, const CUgraphNode*,
                                              const CUgraphEdgeData*, size_t);

// clang-format off
#define CUTTLE_CUDA_SYMBOLS(X) \
  X(cuInit) X(cuDriverGetVersion) X(cuGetErrorName) X(cuGetErrorString) \
  X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) X(cuDeviceGetUuid) \
  X(cuDeviceGetAttribute) X(cuDeviceTotalMem) X(cuDeviceCanAccessPeer) \
  X(cuDevicePrimaryCtxRetain) X(cuCtxGetCurrent) X(cuCtxSetCurrent) X(cuCtxEnablePeerAccess) \
  X(cuCtxGetLimit) X(cuCtxSetLimit) X(cuCtxGetStreamPriorityRange) \
  X(cuMemGetInfo) X(cuMemAlloc) X(cuMemAllocManaged) X(cuMemFree) X(cuMemHostAlloc) \
  X(cuMemFreeHost) X(cuMemPrefetchAsync) X(cuMemcpyAsync) X(cuMemcpy3DAsync) \
  X(cuStreamCreateWithPriority) X(cuStreamQuery) X(cuStreamSynchronize) \
  X(cuStreamWaitValue64) \
  X(cuEventCreate) X(cuEventRecord) X(cuEventSynchronize) \
  X(cuArray3DCreate) X(cuArrayDestroy) X(cuTexObjectCreate) X(cuTexObjectDestroy) \
  X(cuSurfObjectCreate) X(cuSurfObjectDestroy) \
  X(cuLinkCreate) X(cuLinkAddData) X(cuLinkComplete) X(cuLinkDestroy) \
  X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) \
  X(cuFuncGetAttribute) X(cuFuncSetAttribute) X(cuLaunchKernel) \
  X(cuGraphCreate) X(cuGraphDestroy) X(cuGraphAddKernelNode) X(cuGraphInstantiate) \
  X(cuGraphExecKernelNodeSetParams) X(cuGraphExecDestroy) X(cuGraphLaunch)
// clang-format on

namespace cuttle {

inline constexpr int kOldestDriverVersion = 12020;

// One of NVIDIA's libraries, or the emulator in its place. Null if it cannot be loaded.
void* openDriverLibrary(const char* name);

class Driver {
 public:
  // Loads and initialises libcuda, or the emulator on request. Throws Error if it cannot.
  Driver();

  void* library = nullptr;
  int version = 0;

#define CUTTLE_DECLARE(name) decltype(&::name) name = nullptr;
  CUTTLE_CUDA_SYMBOLS(CUTTLE_DECLARE)
  CUTTLE_DECLARE(cuGraphAddDependencies_v2)  // Null before CUDA 12.3.
#undef CUTTLE_DECLARE
};

// Called once, before the first cuda(). Throws as Driver() does.
void loadDriver();
const Driver& cuda() noexcept;

std::string describe(CUresult result);

class CudaError : public Error {
 public:
  CudaError(CUresult result, const std::string& sentence)
      : Error(CL_OUT_OF_RESOURCES, "{}", sentence), result_(result) {}

  [[nodiscard]] CUresult result() const { return result_; }

 private:
  CUresult result_;
};

[[noreturn]] void throwCudaError(CUresult result, const std::source_location& where);

inline void check(CUresult result,
                  const std::source_location& where = std::source_location::current()) {
  if (result != CUDA_SUCCESS) throwCudaError(result, where);
}

// Makes a context current for a scope, and puts back the caller's.
class CurrentContext {
 public:
  explicit CurrentContext(CUcontext context);
  ~CurrentContext();
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;

 private:
  CUcontext previous_ = nullptr;
  bool changed_ = false;
};

}  // namespace cuttle
