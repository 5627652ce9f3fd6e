#include <atomic>

#include "api/api_test.h"

namespace cuttle::test {
namespace {

class EventTest : public ApiTest {
 public:
  Buffer<int> first = zeros<int>(1);
  Buffer<int> second = zeros<int>(1);
  Queue unordered = makeQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  Event gate = userEvent();
};

TEST_F(EventTest, AUserEventHoldsBackAnInOrderQueueAndNoOther) {
  const Event held = fill(queue, first, 1, {gate});
  const Event behind = fill(queue, first, 2);
  EXPECT_THAT(read(first, makeQueue()), ElementsAre(0));
  EXPECT_EQ(executionStatus(held), CL_QUEUED);
  EXPECT_EQ(executionStatus(behind), CL_QUEUED);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_THAT(read(first), ElementsAre(2));
  EXPECT_EQ(executionStatus(held), CL_COMPLETE);
  EXPECT_EQ(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
}

TEST_F(EventTest, AHeldLaunchKeepsTheArgumentsThatItWasGiven) {
  const Kernel add = shared("add");
  setArguments(add, first, 3);
  check(enqueue(queue, add, {1}, {gate}));
  setArguments(add, second, 4);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_THAT(read(first), ElementsAre(3));
  EXPECT_THAT(read(second), ElementsAre(0));
}

TEST_F(EventTest, OutOfOrderCommandsPassAHeldOneButNotABarrier) {
  fill(unordered, first, 1, {gate});
  check(clWaitForEvents(1, fill(unordered, second, 2).address()));
  Event marker;
  check(clEnqueueMarkerWithWaitList(unordered, 0, nullptr, marker.out()));
  check(clWaitForEvents(1, fill(unordered, second, 3).address()));
  EXPECT_EQ(executionStatus(marker), CL_QUEUED);

  check(clEnqueueBarrierWithWaitList(unordered, 0, nullptr, nullptr));
  EXPECT_EQ(executionStatus(fill(unordered, first, 4)), CL_QUEUED);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clFinish(unordered));
  EXPECT_EQ(executionStatus(marker), CL_COMPLETE);
  EXPECT_THAT(read(first), ElementsAre(4));
}

TEST_F(EventTest, FailurePassesToDependentsAndTheQueueLivesOn) {
  const Event direct = fill(queue, first, 1, {gate});
  const Event indirect = fill(unordered, first, 2, {direct});
  check(clSetUserEventStatus(gate, -7));
  EXPECT_EQ(clWaitForEvents(1, indirect.address()), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(executionStatus(gate), -7);
  EXPECT_LT(executionStatus(direct), 0);
  int value = -1;
  EXPECT_EQ(clEnqueueReadBuffer(queue, first, CL_TRUE, 0, 4, &value, 1, gate.address(), nullptr),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_THAT(read(first), ElementsAre(0));
}

TEST_F(EventTest, ALongHeldChainDoesNotOverflowTheStack) {
  check(clEnqueueBarrierWithWaitList(queue, 1, gate.address(), nullptr));
  for (int i = 0; i < 50'000; ++i) check(clEnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr));
  fill(queue, first, 1);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_THAT(read(first), ElementsAre(1));
}

TEST_F(EventTest, ABlockingCallWaitsForAnotherThreadsUserEvent) {
  fill(queue, first, 6, {gate});
  const std::jthread opener([this] { clSetUserEventStatus(gate, CL_COMPLETE); });
  EXPECT_THAT(read(first), ElementsAre(6));
}

TEST_F(EventTest, CallbacksHearTheStatusThatTheyAskedForOrTheError) {
  constexpr cl_int kNotCalled = 99;
  const auto store = [](cl_event, cl_int status, void* to) {
    *static_cast<std::atomic<cl_int>*>(to) = status;
  };
  std::array<std::atomic<cl_int>, 4> heard{kNotCalled, kNotCalled, kNotCalled, kNotCalled};
  {
    const Event event = fill(queue, first, 1, {gate});
    for (const cl_int status : {CL_COMPLETE, CL_RUNNING, CL_SUBMITTED}) {
      check(clSetEventCallback(event, status, store, &heard[status]));
    }
  }
  const Event failing = userEvent();
  check(clSetEventCallback(failing, CL_COMPLETE, store, &heard[3]));
  check(clSetUserEventStatus(failing, -3));
  ASSERT_TRUE(eventually([&] { return heard[3] == -3; }));
  EXPECT_EQ(heard[CL_SUBMITTED], kNotCalled);

  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_TRUE(eventually([&] {
    return heard[0] == CL_COMPLETE && heard[1] == CL_RUNNING && heard[2] == CL_SUBMITTED;
  }));
}

TEST_F(EventTest, ACallbackMayReleaseHeldWork) {
  fill(unordered, second, 8, {gate});
  const auto open = [](cl_event, cl_int, void* user) {
    clSetUserEventStatus(static_cast<cl_event>(user), CL_COMPLETE);
  };
  check(clSetEventCallback(fill(queue, first, 1), CL_COMPLETE, open, gate.get()));
  check(clFinish(unordered));
  EXPECT_THAT(read(second), ElementsAre(8));
}

TEST_F(EventTest, ProfiledTimesAreOrderedAndOnTheDevicesTimer) {
  const Queue profiled = makeQueue(CL_QUEUE_PROFILING_ENABLE);
  cl_ulong before = 0, host = 0;
  check(clGetDeviceAndHostTimer(device, &before, &host));
  const Event earlier = fill(profiled, first, 1, {gate});
  const Event later = fill(profiled, first, 2);
  EXPECT_EQ(clGetEventProfilingInfo(earlier, CL_PROFILING_COMMAND_END, 8, &host, nullptr),
            CL_PROFILING_INFO_NOT_AVAILABLE);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clFinish(profiled));

  std::vector<cl_ulong> times{before};
  for (cl_uint key = CL_PROFILING_COMMAND_QUEUED; key <= CL_PROFILING_COMMAND_COMPLETE; ++key) {
    times.push_back(query<cl_ulong>(clGetEventProfilingInfo, earlier, key));
  }
  times.push_back(query<cl_ulong>(clGetEventProfilingInfo, later, CL_PROFILING_COMMAND_START));
  EXPECT_TRUE(std::ranges::is_sorted(times)) << ::testing::PrintToString(times);

  const Event untimed = fill(queue, first, 3);
  check(clFinish(queue));
  EXPECT_EQ(clGetEventProfilingInfo(untimed, CL_PROFILING_COMMAND_END, 8, &host, nullptr),
            CL_PROFILING_INFO_NOT_AVAILABLE);
}

TEST_F(EventTest, RefusesBadWaitLists) {
  const auto other = create<Context>(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
  const auto foreign = create<Event>(clCreateUserEvent, other);
  cl_event none = nullptr;
  EXPECT_EQ(clEnqueueMarkerWithWaitList(queue, 1, foreign.address(), nullptr), CL_INVALID_CONTEXT);
  EXPECT_EQ(clEnqueueMarkerWithWaitList(queue, 1, &none, nullptr), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(clEnqueueMarkerWithWaitList(queue, 0, gate.address(), nullptr),
            CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(clSetUserEventStatus(fill(queue, first, 1), CL_COMPLETE), CL_INVALID_EVENT);
}

}  // namespace
}  // namespace cuttle::test
