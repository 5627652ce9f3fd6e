#include <random>

#include "interop/interop_test.h"

namespace cuttle::test {
namespace {

class CudaTest : public ApiTest {
 public:
  [[nodiscard]] Buffer<int> over(CUdeviceptr address, std::size_t count) const {
    return {create<Memory>(EXTENSION(clCreateBufferFromPointerCUTTLE), context, 0, address,
                           count * sizeof(int)),
            count};
  }

  static cl_kernel_resources_cuttle resources(cl_kernel of, std::size_t groupSize) {
    cl_kernel_resources_cuttle found{};
    check(EXTENSION(clGetKernelResourcesCUTTLE)(of, nullptr, groupSize, &found));
    return found;
  }
};

TEST_F(CudaTest, WorkKeepsItsPlaceAmongBatchedLaunches) {
  constexpr std::size_t kCount = 64;
  const Kernel add = shared("add");
  const std::array buffers{zeros<int>(kCount), zeros<int>(kCount)};
  const auto copy = [](CUstream stream, const cl_device_pointer_cuttle* pointers) {
    return CUDA(cuMemcpyAsync)(pointers[1], pointers[0], kCount * sizeof(int), stream);
  };
  std::mt19937 random(1);
  int expected = 0;
  for (int round = 0; round < 20; ++round) {
    const Buffer<int>& from = buffers[round % 2];
    for (unsigned launches = random() % 150; launches > 0; --launches, ++expected) {
      launch(add, {kCount}, from, 1);
    }
    check(enqueueCuda(queue, {from, buffers[1 - round % 2]}, copy));
  }
  EXPECT_THAT(read(buffers[0]), Each(expected));
}

TEST_F(CudaTest, WorkRunsOnTheCallersThreadAfterALargeWriteAndIsTimed) {
  const std::vector<int> source(1 << 20, 5);
  const auto from = zeros<int>(source.size());
  const auto to = zeros<int>(1);
  const Queue profiled = makeQueue(CL_QUEUE_PROFILING_ENABLE);
  check(clEnqueueWriteBuffer(profiled, from, CL_FALSE, 0, source.size() * sizeof(int),
                             source.data(), 0, nullptr, nullptr));
  std::thread::id caller;
  const auto copyLast = [&](CUstream stream, const cl_device_pointer_cuttle* pointers) {
    caller = std::this_thread::get_id();
    return CUDA(cuMemcpyAsync)(pointers[1], pointers[0] + (source.size() - 1) * sizeof(int),
                               sizeof(int), stream);
  };
  Event done;
  check(enqueueCuda(profiled, {from, to}, copyLast, nullptr, done.out()));
  EXPECT_EQ(caller, std::this_thread::get_id());
  CUcontext current = nullptr;
  CUDA(cuCtxGetCurrent)(&current);
  EXPECT_EQ(current, nullptr);
  check(clWaitForEvents(1, done.address()));
  EXPECT_THAT(read(to), Each(5));
  EXPECT_LT(query<cl_ulong>(clGetEventProfilingInfo, done, CL_PROFILING_COMMAND_START),
            query<cl_ulong>(clGetEventProfilingInfo, done, CL_PROFILING_COMMAND_END));
}

TEST_F(CudaTest, WorkWaitsForAUserEvent) {
  const auto values = zeros<int>(8);
  const Event gate = userEvent();
  int calls = 0;
  const auto set = [&](CUstream stream, const cl_device_pointer_cuttle* pointers) {
    ++calls;
    return CUDA(cuMemsetD32Async)(pointers[0], 40, 8, stream);
  };
  check(enqueueCuda(queue, {values}, set, gate));
  launch(shared("add"), {8}, values, 2);
  EXPECT_EQ(calls, 0);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_THAT(read(values), Each(42));
  EXPECT_EQ(calls, 1);
}

TEST_F(CudaTest, WorkThatFailsLeavesTheQueueUsable) {
  const Queue profiled = makeQueue(CL_QUEUE_PROFILING_ENABLE);
  Event never;
  EXPECT_EQ(enqueueCuda(
                profiled, {}, [](auto, auto) { return 13; }, nullptr, never.out()),
            CL_INVALID_OPERATION);
  EXPECT_THAT(lastError(), HasSubstr("returned 13"));
  const auto values = zeros<int>(4);
  fill(profiled, values, 3);
  EXPECT_THAT(read(values, profiled), Each(3));
}

TEST_F(CudaTest, ABuffersPointerHasItsBytes) {
  std::vector<int> host = countingUp(256);
  const Buffer<int> used{create<Memory>(clCreateBuffer, context, CL_MEM_USE_HOST_PTR,
                                        host.size() * sizeof(int), host.data()),
                         host.size()};
  cl_device_pointer_cuttle pointer = 0;
  check(EXTENSION(clGetBufferPointerCUTTLE)(part(used, 128, 4), device, &pointer));
  const CudaAllocation copy(4 * sizeof(int));
  copy.copy(copy.address(), pointer, 4 * sizeof(int));
  EXPECT_THAT(copy.read(4), ElementsAre(128, 129, 130, 131));
}

TEST_F(CudaTest, ABufferOverAPointerIsThatMemoryAtAnyAlignment) {
  for (const bool isManaged : {false, true}) {
    const CudaAllocation memory(6 * sizeof(int), 0, isManaged);
    memory.write(countingUp(6));
    Buffer<int> middle = over(memory.address() + sizeof(int), 4);
    run(shared("add"), {4}, middle, 10);
    int* mapped = map(queue, middle, CL_MAP_WRITE, 3, 1);
    *mapped = -*mapped;
    check(clEnqueueUnmapMemObject(queue, middle, mapped, 0, nullptr, nullptr));
    check(clFinish(queue));
    middle.reset();
    freeMemory(device);
    EXPECT_THAT(memory.read(6), ElementsAre(0, 11, 12, 13, -14, 5));
  }
}

TEST_F(CudaTest, RefusesPointersThatAreNotAllDeviceMemory) {
  const auto adopt = EXTENSION(clCreateBufferFromPointerCUTTLE);
  const CudaAllocation memory(4096);
  int onHost = 0;
  EXPECT_EQ(statusOf(adopt, context, 0, reinterpret_cast<CUdeviceptr>(&onHost), 4),
            CL_INVALID_VALUE);
  EXPECT_EQ(statusOf(adopt, context, 0, 0, 4), CL_INVALID_VALUE);
  EXPECT_EQ(statusOf(adopt, context, 0, memory.address() + 4, 4096), CL_INVALID_VALUE);
  EXPECT_THAT(lastError(), HasSubstr("ends 4092 bytes after"));
  EXPECT_EQ(statusOf(adopt, context, 0, memory.address(), 0), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(statusOf(adopt, context, CL_MEM_ALLOC_HOST_PTR, memory.address(), 4), CL_INVALID_VALUE);
}

TEST_F(CudaTest, FreeMemoryFollowsBuffers) {
  SKIP_WITHOUT_EMULATOR();  // Other processes use a GPU's memory too.
  constexpr std::size_t kBytes = 64 << 20;
  const cl_ulong before = freeMemory(device);
  auto large = create<Memory>(clCreateBuffer, context, 0, kBytes, nullptr);
  EXPECT_EQ(freeMemory(device), before - kBytes);
  large.reset();
  EXPECT_EQ(freeMemory(device), before);
}

TEST_F(CudaTest, OccupancyFollowsTheGroupAndItsLocalMemory) {
  const Kernel reverse = shared("reverse");
  setArgument(reverse, 1, Local{256});
  const cl_kernel_resources_cuttle best = resources(reverse, 0);
  EXPECT_GT(best.registers, 0);
  EXPECT_EQ(best.spill_bytes, 0);
  EXPECT_EQ(best.local_bytes, 256);
  EXPECT_EQ(best.occupancy_percent, 100);
  EXPECT_LT(resources(reverse, 32).occupancy_percent, 100);
  setArgument(reverse, 1, Local{40'000});
  EXPECT_LT(resources(reverse, best.group_size).occupancy_percent, 50);
  EXPECT_THROW(resources(reverse, 4096), std::runtime_error);
}

TEST_F(CudaTest, APrivateArrayCountsAsSpilled) {
  const Kernel table = kernel(R"(kernel void k(global int* at) {
    int values[500];
    for (int i = 0; i < 500; ++i) values[i] = at[i];
    at[0] = values[at[500]];
  })");
  EXPECT_GE(resources(table, 0).spill_bytes, 2000);
}

}  // namespace
}  // namespace cuttle::test
