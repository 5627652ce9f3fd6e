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

TEST_F(Backlog, OfHeldCommandsDoesNotGrowWhileItIsReleased) {
  const auto mark = [&](std::size_t count) {
    Event last;
    while (--count > 0) check(clEnqueueMarkerWithWaitList(queue, 0, {}, {}));
    check(clEnqueueMarkerWithWaitList(queue, 0, {}, last.out()));
    return last;
  };
  const auto isHeld = [](const Event& event) {
    return query<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) == CL_QUEUED;
  };
  const auto gate = create<Event>(clCreateUserEvent, context);
  check(clEnqueueMarkerWithWaitList(queue, 1, gate.address(), {}));
  const Event first = mark(1);
  const Event last = mark(50'000);
  const std::jthread releaser([&] { clSetUserEventStatus(gate, CL_COMPLETE); });
  while (isHeld(first)) std::this_thread::yield();
  mark(1024);
  EXPECT_FALSE(isHeld(last));
  check(clFinish(queue));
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

// Launches this far back are planned again when their turn comes.
class LongBacklog : public Backlog {
 protected:
  static constexpr cl_uint kSteps = 600;
  static constexpr std::size_t kItems = 64;

  // Its name is new each time, so that the cache knows nothing of it.
  [[nodiscard]] Kernel mixer() const {
    static int made = 0;
    return kernel(R"(kernel void NAME(global uint* x, global const uint* salt, uint turns) {
      const size_t i = get_global_id(0);
      for (uint turn = 0; turn < turns; ++turn) x[i] = x[i] * 31 + *salt;
    })",
                  "-DNAME=mix" + std::to_string(++made));
  }

  // Each step has a buffer of its own, which is released at once.
  void enqueueSteps(cl_command_queue on, const Kernel& mix, std::vector<Event>* events = nullptr) {
    for (cl_uint step = 0; step < kSteps; ++step) {
      const auto salt = create<Memory>(clCreateBuffer, context, 0, sizeof step, nullptr);
      check(clEnqueueFillBuffer(on, salt, &step, sizeof step, 0, sizeof step, 0, {}, {}));
      const cl_uint turns = 100 + step % 7;
      setArguments(mix, values, salt, turns);
      check(enqueue(on, mix, {kItems}, {},
                    events != nullptr ? events->emplace_back().out() : nullptr));
      for (cl_uint turn = 0; turn < turns; ++turn) expected = expected * 31 + step;
    }
  }

  const Buffer<cl_uint> values = zeros<cl_uint>(kItems);
  cl_uint expected = 0;
};

TEST_F(LongBacklog, KeepsItsOrderAndArguments) {
  const Kernel mix = mixer();
  const std::jthread stalled = stall(queue);
  enqueueSteps(queue, mix);
  EXPECT_EQ(read(values), std::vector(kItems, expected));
}

TEST_F(LongBacklog, OutlivesItsKernel) {
  std::jthread stalled;
  {
    const Kernel mix = mixer();
    stalled = stall(queue);
    enqueueSteps(queue, mix);
  }
  EXPECT_EQ(read(values), std::vector(kItems, expected));
}

TEST_F(LongBacklog, GivesOrderedTimesAndCanBeAwaitedFromAnotherQueue) {
  const Queue profiled = makeQueue(CL_QUEUE_PROFILING_ENABLE);
  const Kernel mix = mixer();
  std::vector<Event> events;
  const std::jthread stalled = stall(profiled);
  enqueueSteps(profiled, mix, &events);
  check(clEnqueueBarrierWithWaitList(queue, 1, events.back().address(), nullptr));
  EXPECT_EQ(read(values), std::vector(kItems, expected));
  cl_ulong previousEnd = 0;
  for (const Event& event : events) {
    ASSERT_LE(previousEnd,
              query<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START));
    previousEnd = query<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END);
  }
}

}  // namespace
}  // namespace cuttle::test
