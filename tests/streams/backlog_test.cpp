// What a program may do while its earlier commands have yet to run.

#include <algorithm>
#include <chrono>
#include <thread>

#include "support/opencl_test.h"

namespace cuttle::test {
namespace {

class Backlog : public OpenClTest {
 protected:
  void SetUp() override {
    flag_ = static_cast<cl_uint*>(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0));
    if (flag_ == nullptr) GTEST_SKIP() << "This test needs fine-grained SVM.";
    // Loading a module would wait for the stall, so Cuttle's own is loaded now.
    *flag_ = 1;
    run(spin_, {1}, flag_);
  }

  void TearDown() override { clSVMFree(context, flag_); }

  // Keeps the queue busy for a moment. The queue must be finished before the test ends.
  [[nodiscard]] std::jthread stall(cl_command_queue on) const {
    *flag_ = 0;
    check(enqueue(on, spin_, {1}));
    return std::jthread([flag = flag_] {
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
      __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
    });
  }

  static int* map(cl_command_queue on, const Buffer<int>& what, cl_map_flags flags) {
    return static_cast<int*>(create<void*>(clEnqueueMapBuffer, on, what, CL_TRUE, flags, 0,
                                           what.count * sizeof(int), 0, nullptr, nullptr));
  }

 private:
  const Kernel spin_ = kernel("kernel void spin(global volatile uint* flag) { while (!*flag); }");
  cl_uint* flag_ = nullptr;
};

TEST_F(Backlog, MayHoldMoreTimedMarkersThanSignalSlots) {
  const Queue profiled = makeQueue(CL_QUEUE_PROFILING_ENABLE);
  const std::vector<int> large(1 << 18);
  const auto target = buffer(large);
  const std::jthread stalled = stall(profiled);
  check(clEnqueueWriteBuffer(profiled, target, CL_FALSE, 0, 1 << 20, large.data(), 0, {}, {}));
  std::vector<Event> events(5000);
  for (Event& event : events) check(clEnqueueMarkerWithWaitList(profiled, 0, {}, event.out()));
  EXPECT_EQ(clFinish(profiled), CL_SUCCESS);
}

TEST_F(Backlog, KeepsTheMemoryOfAReadMappingUntilItsUnmap) {
  const std::vector<int> values(3000, 7);
  const Queue other = makeQueue();
  const auto target = zeros<int>(values.size());
  const auto next = zeros<int>(values.size());
  auto source = buffer(values);
  int* from = map(queue, source, CL_MAP_READ);
  const std::jthread stalled = stall(queue);
  check(clEnqueueWriteBuffer(queue, target, CL_FALSE, 0, values.size() * 4, from, 0, {}, {}));
  check(clEnqueueUnmapMemObject(queue, source, from, 0, {}, {}));
  source.reset();

  int* scribbled = map(other, next, CL_MAP_WRITE);
  std::fill_n(scribbled, values.size(), -1);
  EXPECT_TRUE(read(target) == values);
  check(clEnqueueUnmapMemObject(other, next, scribbled, 0, {}, {}));
}

TEST_F(Backlog, MayHoldTheLastReferenceToAProgramWithVariables) {
  for (int round = 0; round < 3; ++round) {
    const auto allocate = [&] { return create<Memory>(clCreateBuffer, context, 0, 7000, nullptr); };
    std::jthread stalled;
    {
      const Kernel count = kernel("global int n; kernel void count(global int* x) { *x = n += " +
                                      std::to_string(round) + "; }",
                                  "-cl-std=CL2.0");
      const Memory out = allocate();
      stalled = stall(queue);
      launch(count, {1}, out);
    }
    stalled.join();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    // The pool is the first to see that the launch has ended.
    EXPECT_NE(allocate().get(), nullptr);
    check(clFinish(queue));
  }
}

}  // namespace
}  // namespace cuttle::test
