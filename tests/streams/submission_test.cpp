#include <chrono>
#include <thread>

#include "support/opencl_test.h"

namespace cuttle::test {
namespace {

constexpr const char* kAccumulate =
    "kernel void add(global uint* sum, uint value) { sum[0] = sum[0] * 31 + value; }";

using Submission = OpenClTest;

TEST_F(Submission, ChainsOfEveryLengthKeepTheirOrderAndArguments) {
  const Kernel add = kernel(kAccumulate);
  const auto sum = zeros<cl_uint>(1);
  cl_uint expected = 0;
  for (int repeat = 0; repeat < 5; ++repeat) {
    for (const cl_uint length : {1, 2, 3, 7, 8, 9, 63, 127, 128, 300}) {
      for (cl_uint step = 0; step < length; ++step) {
        launch(add, {1}, sum, step + repeat);
        expected = expected * 31 + step + repeat;
      }
      ASSERT_EQ(read(sum).front(), expected) << length;
    }
  }
}

TEST_F(Submission, KernelsGivenAsPtxKeepTheirPlaceInAChain) {
  const std::string text = R"(.version 7.0
.target sm_70
.address_size 64
.entry next(.param .u64 .ptr .global .align 4 next_param_0) {
  .reg .b32 %r;
  .reg .b64 %rd;
  ld.param.u64 %rd, [next_param_0];
  ld.global.u32 %r, [%rd];
  add.s32 %r, %r, 1;
  st.global.u32 [%rd], %r;
  ret;
})";
  const std::size_t size = text.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(text.data());
  const auto program =
      create<Program>(clCreateProgramWithBinary, context, 1, &device, &size, &bytes, nullptr);
  check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  const Kernel next = kernel(program, "next");
  const Kernel add = kernel(kAccumulate);
  const auto sum = zeros<cl_uint>(1);
  const Queue profiled = makeQueue(CL_QUEUE_PROFILING_ENABLE);
  setArguments(next, sum);
  setArguments(add, sum, 5U);
  cl_uint expected = 0;
  // A timed launch follows a signal, so there is a chain however slowly they are enqueued.
  for (int step = 0; step < 300; ++step) {
    check(enqueue(profiled, add, {1}));
    check(enqueue(profiled, next, {1}, {}, Event().out()));
    expected = expected * 31 + 5 + 1;
  }
  EXPECT_EQ(read(sum, profiled).front(), expected);
}

TEST_F(Submission, MoreTimedCommandsThanSignalSlotsAllGetOrderedTimes) {
  const Queue profiled = makeQueue(CL_QUEUE_PROFILING_ENABLE);
  const Kernel add = kernel(kAccumulate);
  const auto sum = zeros<cl_uint>(1);
  setArguments(add, sum, 1U);
  std::vector<Event> events(5000);
  for (Event& event : events) check(enqueue(profiled, add, {1}, {}, event.out()));
  check(clFinish(profiled));
  cl_ulong previousEnd = 0;
  for (const Event& event : events) {
    const auto time = [&](cl_profiling_info key) {
      return query<cl_ulong>(clGetEventProfilingInfo, event, key);
    };
    ASSERT_LE(time(CL_PROFILING_COMMAND_SUBMIT), time(CL_PROFILING_COMMAND_START));
    ASSERT_LE(previousEnd, time(CL_PROFILING_COMMAND_START));
    previousEnd = time(CL_PROFILING_COMMAND_END);
    ASSERT_LE(time(CL_PROFILING_COMMAND_START), previousEnd);
  }
}

TEST_F(Submission, ABurstRunsWithoutAFlush) {
  auto* flag =
      static_cast<cl_uint*>(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof(cl_uint), 0));
  if (flag == nullptr) GTEST_SKIP() << "This test needs fine-grained SVM.";
  *flag = 0;
  const Kernel count = kernel("kernel void count(global uint* flag) { atomic_inc(flag); }");
  for (int step = 0; step < 20; ++step) launch(count, {1}, flag);
  while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) < 20)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  check(clFinish(queue));
  EXPECT_EQ(*flag, 20);
  clSVMFree(context, flag);
}

TEST_F(Submission, AWriteSeesTheReadBeforeIt) {
  const auto first = buffer<int>({1, 2, 3});
  const auto second = zeros<int>(3);
  std::vector<int> relay(3);
  check(clEnqueueReadBuffer(queue, first, CL_FALSE, 0, 12, relay.data(), 0, nullptr, nullptr));
  check(clEnqueueWriteBuffer(queue, second, CL_FALSE, 0, 12, relay.data(), 0, nullptr, nullptr));
  EXPECT_EQ(read(second), (std::vector{1, 2, 3}));
}

TEST_F(Submission, TransfersAroundEachThresholdKeepEveryByte) {
  for (const std::size_t bytes :
       {1, 4, 4095, 4096, 4097, 32768, 32769, 131072, 131073, 262145, 2097153, 9437191}) {
    std::vector<cl_uchar> values(bytes);
    for (std::size_t at = 0; at < bytes; ++at) values[at] = cl_uchar(at % 251);
    EXPECT_TRUE(read(buffer(values)) == values) << bytes;
  }
}

TEST_F(Submission, GraphsOutliveTheProgramsThatFilledThem) {
  const auto sum = zeros<cl_uint>(1);
  cl_uint expected = 0;
  for (cl_uint generation = 0; generation < 3; ++generation) {
    {
      const Kernel add = kernel(kAccumulate);
      for (int step = 0; step < 400; ++step) {
        launch(add, {1}, sum, generation);
        expected = expected * 31 + generation;
      }
    }
    ASSERT_EQ(read(sum).front(), expected);
    std::this_thread::sleep_for(std::chrono::milliseconds(300));  // Its module is unloaded.
  }
}

}  // namespace
}  // namespace cuttle::test
