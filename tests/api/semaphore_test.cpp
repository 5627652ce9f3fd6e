#include "api/api_test.h"

namespace cuttle::test {
namespace {

class SemaphoreTest : public ApiTest {
 public:
  ~SemaphoreTest() override { EXTENSION(clReleaseSemaphoreKHR)(semaphore); }

  void signalOn(cl_command_queue on) const {
    check(EXTENSION(clEnqueueSignalSemaphoresKHR)(on, 1, &semaphore, nullptr, 0, nullptr, nullptr));
  }
  void waitOn(cl_command_queue on) const {
    check(EXTENSION(clEnqueueWaitSemaphoresKHR)(on, 1, &semaphore, nullptr, 0, nullptr, nullptr));
  }
  [[nodiscard]] cl_ulong payload() const {
    return query<cl_ulong>(EXTENSION(clGetSemaphoreInfoKHR), semaphore, CL_SEMAPHORE_PAYLOAD_KHR);
  }

  static constexpr std::array<cl_semaphore_properties_khr, 3> kBinary{
      CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, 0};
  cl_semaphore_khr semaphore =
      EXTENSION(clCreateSemaphoreWithPropertiesKHR)(context, kBinary.data(), nullptr);
  Queue consumer = makeQueue();
  Buffer<int> values = zeros<int>(1);
};

TEST_F(SemaphoreTest, OrdersTwoQueuesWhicheverCallComesFirst) {
  for (const bool waitsFirst : {false, true, false}) {
    const Event gate = userEvent();
    if (waitsFirst) waitOn(consumer);
    fill(queue, values, 1, {gate});
    signalOn(queue);
    if (!waitsFirst) waitOn(consumer);
    EXPECT_EQ(executionStatus(fill(consumer, values, 2)), CL_QUEUED);
    check(clSetUserEventStatus(gate, CL_COMPLETE));
    EXPECT_THAT(read(values, consumer), ElementsAre(2));
  }
}

TEST_F(SemaphoreTest, IsSignaledFromASignalToItsWait) {
  EXPECT_EQ(payload(), 0);
  signalOn(queue);
  check(clFinish(queue));
  EXPECT_EQ(payload(), 1);
  waitOn(consumer);
  check(clFinish(consumer));
  EXPECT_EQ(payload(), 0);
}

TEST_F(SemaphoreTest, NeedsAType) {
  const cl_semaphore_properties_khr none = 0;
  EXPECT_EQ(statusOf(EXTENSION(clCreateSemaphoreWithPropertiesKHR), context, &none),
            CL_INVALID_VALUE);
}

}  // namespace
}  // namespace cuttle::test
