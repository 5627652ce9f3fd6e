// What a context of several devices avoids doing. tests/streams checks that its bytes are right.

#include "interop/interop_test.h"

namespace cuttle::test {
namespace {

[[maybe_unused]] const bool kHasFourDevices = emulateDevices(4);
// On a slow machine any launch earns variants, which would be counted as assemblies.
[[maybe_unused]] const bool kHasNoVariants = setenv("CUTTLE_SPECIALIZE", "0", 1) == 0;

class DevicesTest : public ApiTest {
 public:
  DevicesTest() : ApiTest(devices()) {
    for (cl_device_id each : devices()) queues.push_back(makeQueue(0, each));
  }
  void SetUp() override { SKIP_WITHOUT_EMULATOR(); }

  // Runs a kernel on a device, and returns how many copies it took to get its bytes there.
  template <typename... Args>
  int copiesToRun(std::size_t on, cl_kernel what, const Args&... args) const {
    const int before = emulatorCount("calls cuMemcpyAsync");
    setArguments(what, args...);
    check(enqueue(queues[on], what, {kCount}));
    check(clFinish(queues[on]));
    return emulatorCount("calls cuMemcpyAsync") - before;
  }

  // How many bytes went from one device to another for the commands that `enqueueSome` enqueues.
  int bytesMovedBy(const auto& enqueueSome) const {
    const int before = emulatorCount("bytes between-devices");
    enqueueSome();
    for (const Queue& each : queues) check(clFinish(each));
    return emulatorCount("bytes between-devices") - before;
  }

  // Counts up from 0, and is on the first device only.
  [[nodiscard]] Buffer<int> onFirstDevice(std::size_t count) const {
    const auto values = buffer(countingUp(count));
    check(clEnqueueMigrateMemObjects(queue, 1, values.address(), 0, 0, nullptr, nullptr));
    check(clFinish(queue));
    return values;
  }

  static constexpr std::size_t kCount = 128;
  std::vector<Queue> queues;
};

// CTest runs this file's tests a second time, on devices that are not peers.
TEST_F(DevicesTest, PeerAccessIsEnabledWhereItExists) {
  const char* traits = std::getenv("CUTTLE_EMULATE_TRAITS");
  if (traits != nullptr && std::string_view(traits).contains("no-peers")) {
    EXPECT_EQ(emulatorCount("calls cuCtxEnablePeerAccess"), 0);
    return;
  }
  std::array<CUcontext, 4> contexts{};
  for (CUdevice each = 0; each < 4; ++each) CUDA(cuDevicePrimaryCtxRetain)(&contexts[each], each);
  for (CUcontext own : contexts) {
    CUDA(cuCtxSetCurrent)(own);
    for (CUcontext peer : contexts) {
      if (peer == own) continue;
      EXPECT_EQ(CUDA(cuCtxEnablePeerAccess)(peer, 0), CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
    }
  }
  CUDA(cuCtxSetCurrent)(nullptr);
}

TEST_F(DevicesTest, BytesMoveOnlyToADeviceThatLacksThem) {
  const Kernel add = shared("add");
  const auto values = onFirstDevice(kCount);
  EXPECT_EQ(copiesToRun(0, add, values, 1), 0);
  EXPECT_EQ(copiesToRun(1, add, values, 1), 1);
  EXPECT_EQ(copiesToRun(1, add, values, 1), 0);
  EXPECT_EQ(copiesToRun(0, add, values, 1), 1);
  EXPECT_EQ(read(values), countingUp(kCount, 4));
}

TEST_F(DevicesTest, ReadingLeavesACopyOnEachDevice) {
  const Kernel mix = shared("mix_in");
  const auto table = onFirstDevice(kCount);
  const auto fresh = [&] {
    return create<Memory>(clCreateBuffer, context, 0, kCount * sizeof(int), nullptr);
  };
  for (std::size_t on = 1; on < 4; ++on) EXPECT_EQ(copiesToRun(on, mix, fresh(), table, 0), 1);
  for (std::size_t on = 0; on < 4; ++on) EXPECT_EQ(copiesToRun(on, mix, fresh(), table, 0), 0);
}

TEST_F(DevicesTest, AReadMovesOnlyWhatItReads) {
  const auto values = onFirstDevice(4 * kCount);
  const auto tail = part(values, 2 * kCount, 2 * kCount);
  int seen = 0;
  const auto readOne = [&] {
    check(clEnqueueReadBuffer(queues[1], tail, CL_TRUE, 12, 4, &seen, 0, nullptr, nullptr));
  };
  EXPECT_EQ(bytesMovedBy(readOne), 4);
  EXPECT_EQ(seen, 2 * kCount + 3);
  EXPECT_EQ(bytesMovedBy(readOne), 0);
  EXPECT_EQ(bytesMovedBy([&] { EXPECT_EQ(read(values, queues[1]), countingUp(4 * kCount)); }),
            16 * kCount - 4);
}

TEST_F(DevicesTest, WhatIsOverwrittenDoesNotMove) {
  const auto values = onFirstDevice(4 * kCount);
  std::vector<int> expected = countingUp(4 * kCount);
  EXPECT_EQ(bytesMovedBy([&] { fill(queues[1], part(values, kCount, kCount), -1); }), 0);
  std::fill_n(&expected[kCount], kCount, -1);
  expected[1] = -2;
  const auto writeOne = [&] {
    check(
        clEnqueueWriteBuffer(queues[2], values, CL_TRUE, 4, 4, &expected[1], 0, nullptr, nullptr));
  };
  EXPECT_EQ(bytesMovedBy(writeOne), 0);
  const auto copyThree = [&] {
    check(clEnqueueCopyBuffer(queues[3], values, values, 0, 40, 12, 0, nullptr, nullptr));
  };
  EXPECT_EQ(bytesMovedBy(copyThree), 12);
  std::copy_n(expected.begin(), 3, &expected[10]);
  for (const Queue& each : queues) EXPECT_EQ(read(values, each), expected);
}

TEST_F(DevicesTest, AnOverwriteThatNeverRunsLeavesTheOldBytes) {
  const auto values = onFirstDevice(kCount);
  const Event gate = userEvent();
  const Event filled = fill(queues[1], values, -1, {gate});
  check(clSetUserEventStatus(gate, -1));
  EXPECT_TRUE(eventually([&] { return executionStatus(filled) < 0; }));
  for (const Queue& each : queues) EXPECT_EQ(read(values, each), countingUp(kCount));
}

TEST_F(DevicesTest, CopiedHostDataTakesMemoryOnlyWhereItIsUsed) {
  constexpr std::size_t kSide = 2048;
  const cl_ulong nearlyAll = freeMemory(devices()[0]) - kSide * kSide;
  std::vector<int> host = countingUp(kSide * kSide);
  const auto values = buffer(host);
  const cl_image_format format{CL_R, CL_SIGNED_INT32};
  const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, kSide, kSide};
  const auto image = create<Memory>(clCreateImage, context, CL_MEM_COPY_HOST_PTR, &format,
                                    &description, host.data());
  std::ranges::fill(host, -1);

  const std::array<std::size_t, 3> origin{};
  const std::array<std::size_t, 3> region{kSide, kSide, 1};
  check(clEnqueueReadImage(queues[1], image, CL_TRUE, origin.data(), region.data(), 0, 0,
                           host.data(), 0, nullptr, nullptr));
  EXPECT_TRUE(host == countingUp(kSide * kSide));
  EXPECT_TRUE(read(values, queues[2]) == host);
  EXPECT_GT(freeMemory(devices()[0]), nearlyAll);
}

TEST_F(DevicesTest, CopiedHostDataKeepsItsPitches) {
  // Two slices of two rows of two pixels, which end with the last pixel.
  std::vector<int> host{1, 2, 0, 3, 4, 0, 0, 0, 0, 5, 6, 0, 7, 8};
  const cl_image_format format{CL_R, CL_SIGNED_INT32};
  const cl_image_desc description{CL_MEM_OBJECT_IMAGE3D, 2, 2, 2, 0, 12, 36};
  const auto image = create<Memory>(clCreateImage, context, CL_MEM_COPY_HOST_PTR, &format,
                                    &description, host.data());
  host.assign(8, -1);
  const std::array<std::size_t, 3> origin{};
  const std::array<std::size_t, 3> region{2, 2, 2};
  check(clEnqueueReadImage(queues[3], image, CL_TRUE, origin.data(), region.data(), 0, 0,
                           host.data(), 0, nullptr, nullptr));
  EXPECT_EQ(host, countingUp(8, 1));
}

TEST_F(DevicesTest, CopiedHostDataIsAtItsPublishedAddress) {
  const std::array<cl_mem_properties, 3> addressed{CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE, 0};
  int first = 42;
  const auto target = create<Memory>(clCreateBufferWithProperties, context, addressed.data(),
                                     CL_MEM_COPY_HOST_PTR, sizeof first, &first);
  const auto addresses =
      query<std::vector<cl_ulong>>(clGetMemObjectInfo, target, CL_MEM_DEVICE_ADDRESS_EXT);
  const auto seen = zeros<int>(1);
  run(kernel("kernel void k(global int* to, ulong from) { *to = *(global int*)from; }"), {1}, seen,
      addresses[0]);
  EXPECT_THAT(read(seen), Each(42));
}

TEST_F(DevicesTest, DisjointSubBuffersAreWrittenAtOnce) {
  // Each kernel ends only once the other has started.
  const Kernel meet = kernel(R"(kernel void k(global int* own, volatile global int* arrived) {
    own[0] = atomic_inc(arrived) + 1;
    for (int spin = 0; spin < 100000000 && *arrived < 2; ++spin) {}
    own[1] = *arrived;
  })");
  const auto whole = create<Memory>(clCreateBuffer, context, 0, 2 * kCount * sizeof(int), nullptr);
  const Buffer<int> values{whole, 2 * kCount};
  auto* arrived = static_cast<int*>(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0));
  *arrived = 0;
  const std::array halves{part(values, 0, kCount), part(values, kCount, kCount)};
  for (std::size_t on = 0; on < 2; ++on) {
    setArguments(meet, halves[on], arrived);
    check(enqueue(queues[on], meet, {1}));
  }
  for (const Queue& each : queues) check(clFinish(each));
  const std::vector<int> seen = read(values, queues[2]);
  EXPECT_EQ(seen[0] + seen[kCount], 3);
  EXPECT_EQ(seen[1] + seen[kCount + 1], 4);
  clSVMFree(context, arrived);
}

// `work` gets an option that defines NAME as a name never used before. Other tests' kernels are
// assembled in the background, and may spoil a count, so it gets several tries.
void expectAssemblies(int expected, const auto& work) {
  int assembled = -1;
  for (int attempt = 0; attempt < 20 && assembled != expected; ++attempt) {
    const int before = emulatorCount("calls cuLinkComplete");
    work("-DNAME=never_cached_" + std::to_string(before));
    assembled = emulatorCount("calls cuLinkComplete") - before;
  }
  EXPECT_EQ(assembled, expected);
}

TEST_F(DevicesTest, DevicesOfOneArchitectureAssembleAKernelOnce) {
  for (std::size_t on = 0; on < 4; ++on) fill(queues[on], zeros<int>(1), 0);
  expectAssemblies(1, [&](const std::string& name) {
    const Kernel once =
        kernel("kernel void NAME(global int* x) { x[get_global_id(0)] += 77; }", name);
    const auto values = zeros<int>(kCount);
    for (std::size_t on = 0; on < 4; ++on) copiesToRun(on, once, values);
    EXPECT_THAT(read(values), Each(4 * 77));
  });
}

TEST_F(DevicesTest, SourcesThatGiveTheSameCodeAreAssembledOnce) {
  expectAssemblies(4, [&](const std::string& name) {
    const auto values = zeros<int>(1);
    for (const char* options : {" -DN=10", " -DN=5+5 -DUNUSED", " -DN=10 -cl-nv-maxrregcount=32",
                                " -DN=10 -cl-nv-verbose", " -DN=1"}) {
      run(kernel("kernel void NAME(global int* x) { *x += N; }", name + options), {1}, values);
    }
    EXPECT_THAT(read(values), Each(41));
  });
}

TEST_F(DevicesTest, BorrowedMemoryGetsOtherDevicesWritesBack) {
  const CudaAllocation memory(kCount * sizeof(int), 2);
  memory.write(countingUp(kCount));
  const auto adopt = EXTENSION(clCreateBufferFromPointerCUTTLE);
  const auto values = create<Memory>(adopt, context, 0, memory.address(), kCount * sizeof(int));
  copiesToRun(1, shared("add"), values, 5);
  cl_device_pointer_cuttle pointer = 0;
  check(EXTENSION(clGetBufferPointerCUTTLE)(values, devices()[2], &pointer));
  EXPECT_EQ(pointer, memory.address());
  EXPECT_EQ(memory.read(kCount), countingUp(kCount, 5));

  const auto alone = create<Context>(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
  EXPECT_EQ(statusOf(adopt, alone, 0, memory.address(), 4), CL_INVALID_VALUE);
}

}  // namespace
}  // namespace cuttle::test
