#pragma once

// The CUDA driver under the tests' Cuttle: NVIDIA's, or the emulator.

#include <cuda.h>
#include <cuttle/cl_cuttle.h>
#include <dlfcn.h>

#include "api/api_test.h"

// Quoting in a second macro lets cuda.h rename first.
#define QUOTED(name) #name
#define CUDA(name) reinterpret_cast<decltype(&name)>(dlsym(cudaLibrary(), QUOTED(name)))

#define SKIP_WITHOUT_EMULATOR() \
  if (!::cuttle::test::onEmulator()) GTEST_SKIP() << "This test needs the emulator."

namespace cuttle::test {

inline void* cudaLibrary() {
  static void* const library =
      dlopen(onEmulator() ? (buildDirectory() / "lib/cuttle/libcuttle-emulator.so").c_str()
                          : "libcuda.so.1",
             RTLD_LAZY);
  return library;
}

// A count of the emulator's, such as "calls cuMemAlloc" or "live array".
inline int emulatorCount(const std::string& what) {
  const std::string report =
      reinterpret_cast<const char* (*)()>(dlsym(cudaLibrary(), "cuttleEmulatorReport"))();
  const std::size_t line = report.find(what + " ");
  return line == std::string::npos ? 0 : std::stoi(report.substr(line + what.size()));
}

// It also makes Cuttle give back all that it has put off freeing.
inline cl_ulong freeMemory(cl_device_id device) {
  cl_ulong bytes = 0;
  check(EXTENSION(clGetDeviceFreeMemoryCUTTLE)(device, &bytes));
  return bytes;
}

// Enqueues work(stream, pointers), which must outlive the command.
template <typename Work>
cl_int enqueueCuda(cl_command_queue queue, const std::vector<cl_mem>& buffers, const Work& work,
                   cl_event wait = nullptr, cl_event* event = nullptr) {
  const auto call = [](CUstream stream, const cl_device_pointer_cuttle* pointers, void* data) {
    return static_cast<cl_int>((*static_cast<const Work*>(data))(stream, pointers));
  };
  return EXTENSION(clEnqueueCudaWorkCUTTLE)(queue, call, const_cast<Work*>(&work), buffers.size(),
                                            buffers.empty() ? nullptr : buffers.data(),
                                            wait != nullptr ? 1 : 0,
                                            wait != nullptr ? &wait : nullptr, event);
}

// Memory that the application has from CUDA, in a device's primary context.
class CudaAllocation {
 public:
  explicit CudaAllocation(std::size_t bytes, CUdevice device = 0, bool isManaged = false) {
    CUDA(cuDevicePrimaryCtxRetain)(&context_, device);
    inContext([&] {
      return isManaged ? CUDA(cuMemAllocManaged)(&address_, bytes, CU_MEM_ATTACH_GLOBAL)
                       : CUDA(cuMemAlloc)(&address_, bytes);
    });
  }
  ~CudaAllocation() {
    inContext([&] { return CUDA(cuMemFree)(address_); });
  }
  CudaAllocation(const CudaAllocation&) = delete;
  CudaAllocation& operator=(const CudaAllocation&) = delete;

  [[nodiscard]] CUdeviceptr address() const { return address_; }

  void copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) const {
    inContext([&] { return CUDA(cuMemcpyAsync)(to, from, bytes, nullptr); });
    inContext([&] { return CUDA(cuStreamSynchronize)(nullptr); });
  }
  void write(const std::vector<int>& values) const {
    copy(address_, reinterpret_cast<CUdeviceptr>(values.data()), values.size() * sizeof(int));
  }
  [[nodiscard]] std::vector<int> read(std::size_t count) const {
    std::vector<int> values(count);
    copy(reinterpret_cast<CUdeviceptr>(values.data()), address_, count * sizeof(int));
    return values;
  }

 private:
  template <typename Call>
  void inContext(Call call) const {
    CUDA(cuCtxSetCurrent)(context_);
    EXPECT_EQ(call(), CUDA_SUCCESS);
    CUDA(cuCtxSetCurrent)(nullptr);
  }

  CUcontext context_ = nullptr;
  CUdeviceptr address_ = 0;
};

}  // namespace cuttle::test
