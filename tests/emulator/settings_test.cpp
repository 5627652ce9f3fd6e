// Settings and sticky faults last for a process, so each of these tests has one of its own.

#include <sys/wait.h>
#include <unistd.h>

#include <functional>
#include <map>

#include "emulator/driver_test.h"

namespace cuttle::test {
namespace {

void inNewProcess(const std::map<const char*, const char*>& variables,
                  const std::function<bool()>& holds, const char* printed = "") {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto child = [&] {
    for (const auto& [name, value] : variables) setenv(name, value, 1);
    _exit(holds() ? 0 : 1);
  };
  EXPECT_EXIT(child(), ::testing::ExitedWithCode(0), printed);
}

TEST(EmulatorSettings, NothingWorksBeforeInitialization) {
  inNewProcess({}, [] {
    int count = 0;
    return cuDeviceGetCount(&count) == CUDA_ERROR_NOT_INITIALIZED;
  });
}

TEST(EmulatorSettings, AFaultIsStickyAndExplained) {
  const auto overrun = [] {
    const Cuda cuda;
    must(Cuda::launch(cuda.append, cuda.stream, Cuda::allocate(4) + 4, 1));
    CUdeviceptr address = 0;
    return cuStreamSynchronize(cuda.stream) == CUDA_ERROR_ILLEGAL_ADDRESS &&
           cuMemAlloc(&address, 4) == CUDA_ERROR_ILLEGAL_ADDRESS;
  };
  inNewProcess({{"CUTTLE_LOG", "1"}}, overrun, "fault.*append");
}

TEST(EmulatorSettings, AnotherDevicesMemoryNeedsPeerAccess) {
  inNewProcess({{"CUTTLE_EMULATE", "2"}}, [] {
    const Cuda first(0);
    const CUdeviceptr onFirst = Cuda::allocate(4);
    const Cuda second(1);
    const CUdeviceptr onSecond = Cuda::allocate(4);
    must(cuCtxEnablePeerAccess(first.context, 0));
    must(Cuda::launch(second.append, second.stream, onFirst, 1));
    must(cuStreamSynchronize(second.stream));
    if (Cuda::launch(first.append, second.stream, onSecond, 1) == CUDA_SUCCESS) return false;
    must(cuCtxSetCurrent(first.context));
    must(Cuda::launch(first.append, first.stream, onSecond, 1));
    return cuStreamSynchronize(first.stream) == CUDA_ERROR_ILLEGAL_ADDRESS;
  });
}

TEST(EmulatorSettings, OneCallFailsOnDemand) {
  inNewProcess({{"CUTTLE_EMULATE_FAIL", "cuMemAlloc:2:2"}}, [] {
    const Cuda cuda;
    CUdeviceptr address = 0;
    return std::array{cuMemAlloc(&address, 4), cuMemAlloc(&address, 4), cuMemAlloc(&address, 4)} ==
           std::array{CUDA_SUCCESS, CUDA_ERROR_OUT_OF_MEMORY, CUDA_SUCCESS};
  });
}

TEST(EmulatorSettings, MemoryRunsOutAndComesBack) {
  inNewProcess({{"CUTTLE_EMULATE_MEMORY", "4"}}, [] {
    const Cuda cuda;
    const CUdeviceptr most = Cuda::allocate(3 << 20);
    CUdeviceptr more = 0;
    return cuMemAlloc(&more, 2 << 20) == CUDA_ERROR_OUT_OF_MEMORY &&
           cuMemFree(most) == CUDA_SUCCESS && cuMemAlloc(&more, 2 << 20) == CUDA_SUCCESS;
  });
}

TEST(EmulatorSettings, OldMachinesRefuseNewPtx) {
  inNewProcess({{"CUTTLE_EMULATE_DRIVER", "12020"}, {"CUTTLE_EMULATE_ARCH", "sm_75"}}, [] {
    auto attempt = [cuda = Cuda()](const std::string& from, const char* to) mutable {
      std::string text = kDigitsPtx;
      return cuModuleLoadData(&cuda.module, text.replace(text.find(from), from.size(), to).data());
    };
    return attempt("8.0", "8.2") == CUDA_SUCCESS &&
           attempt("8.0", "8.3") == CUDA_ERROR_UNSUPPORTED_PTX_VERSION &&
           attempt("sm_70", "sm_80") == CUDA_ERROR_INVALID_PTX;
  });
}

TEST(EmulatorSettings, ABusyDeviceGivesNoContext) {
  inNewProcess({{"CUTTLE_EMULATE_TRAITS", "integrated,busy"}}, [] {
    must(cuInit(0));
    CUcontext context = nullptr;
    return cuDevicePrimaryCtxRetain(&context, 0) == CUDA_ERROR_DEVICE_UNAVAILABLE;
  });
}

TEST(EmulatorSettings, AMalformedVariableIsNamed) {
  inNewProcess(
      {{"CUTTLE_EMULATE_MEMORY", "lots"}}, [] { return cuInit(0) == CUDA_ERROR_INVALID_VALUE; },
      "CUTTLE_EMULATE_MEMORY: \"lots\" is not a number");
}

TEST_F(DriverTest, AForkedChildCanDoNothing) {
  const pid_t child = fork();
  if (child == 0) _exit(cuStreamQuery(stream));
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), CUDA_ERROR_NOT_INITIALIZED);
}

}  // namespace
}  // namespace cuttle::test
