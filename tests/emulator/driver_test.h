#pragma once

// These tests call the emulator as a CUDA program calls libcuda.

#include <cuda.h>
#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace cuttle::test {

inline void must(CUresult result) {
  if (result != CUDA_SUCCESS) throw std::runtime_error("CUDA error " + std::to_string(result));
}

// `append` shifts a decimal digit into a word, so the word tells the order of launches.
inline constexpr const char* kDigitsPtx = R"(
.version 8.0
.target sm_70
.address_size 64
.visible .entry append(.param .u64 word, .param .u32 digit) {
  .reg .b32 %r<3>;
  .reg .b64 %rd<2>;
  ld.param.u64 %rd1, [word];
  ld.param.u32 %r1, [digit];
  ld.global.u32 %r2, [%rd1];
  mad.lo.u32 %r2, %r2, 10, %r1;
  st.global.u32 [%rd1], %r2;
  ret;
}
.visible .entry exchange(.param .u64 word, .param .u32 digit) {
  .reg .b32 %r<3>;
  .reg .b64 %rd<2>;
  ld.param.u64 %rd1, [word];
  ld.param.u32 %r1, [digit];
  atom.global.exch.b32 %r2, [%rd1], %r1;
  ret;
})";

class Cuda {
 public:
  explicit Cuda(CUdevice device = 0) {
    must(cuInit(0));
    must(cuDevicePrimaryCtxRetain(&context, device));
    must(cuCtxSetCurrent(context));
    must(cuModuleLoadData(&module, kDigitsPtx));
    must(cuModuleGetFunction(&append, module, "append"));
    must(cuModuleGetFunction(&exchange, module, "exchange"));
    stream = makeStream();
  }

  static CUstream makeStream() {
    CUstream made = nullptr;
    must(cuStreamCreateWithPriority(&made, CU_STREAM_NON_BLOCKING, 0));
    return made;
  }

  static CUdeviceptr allocate(std::size_t bytes) {
    CUdeviceptr address = 0;
    must(cuMemAlloc(&address, bytes));
    return address;
  }

  template <typename T = std::uint32_t>
  static T* pinned() {
    void* pointer = nullptr;
    must(cuMemHostAlloc(&pointer, sizeof(T), 0));
    return new (pointer) T{};
  }

  static CUdeviceptr addressOf(const void* pointer) {
    return reinterpret_cast<CUdeviceptr>(pointer);
  }

  static CUresult launch(CUfunction function, CUstream on, CUdeviceptr word, std::uint32_t digit) {
    std::array<void*, 2> parameters{&word, &digit};
    return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, on, parameters.data(), nullptr);
  }

  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction append = nullptr;
  CUfunction exchange = nullptr;
  CUstream stream = nullptr;
};

// Holds up streams until it is opened.
class Gate {
 public:
  void block(CUstream stream) {
    must(cuStreamWaitValue64(stream, Cuda::addressOf(word_), 1, CU_STREAM_WAIT_VALUE_GEQ));
  }
  void open() { std::atomic_ref(*word_).store(1); }

 private:
  std::uint64_t* word_ = Cuda::pinned<std::uint64_t>();
};

class DriverTest : public ::testing::Test, public Cuda {};

}  // namespace cuttle::test
