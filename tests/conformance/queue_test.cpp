#include "support/opencl_test.h"

namespace cuttle::test {
namespace {

TEST_F(OpenClTest, AQueueCanBeToldToProfile) {
  const auto startOfAMarker = [&] {
    cl_event made = nullptr;
    check(clEnqueueMarkerWithWaitList(queue, 0, nullptr, &made));
    const Event marker(made);
    check(clFinish(queue));
    cl_ulong time = 0;
    return clGetEventProfilingInfo(marker, CL_PROFILING_COMMAND_START, sizeof time, &time, nullptr);
  };
  cl_command_queue_properties old = 1;
  check(clSetCommandQueueProperty(queue, CL_QUEUE_PROFILING_ENABLE, CL_TRUE, &old));
  EXPECT_EQ(old, 0);
  EXPECT_EQ(startOfAMarker(), CL_SUCCESS);
  check(clSetCommandQueueProperty(queue, CL_QUEUE_PROFILING_ENABLE, CL_FALSE, &old));
  EXPECT_EQ(old, CL_QUEUE_PROFILING_ENABLE);
  EXPECT_EQ(startOfAMarker(), CL_PROFILING_INFO_NOT_AVAILABLE);
  EXPECT_EQ(clSetCommandQueueProperty(queue, 1 << 20, CL_TRUE, nullptr), CL_INVALID_VALUE);
}

}  // namespace
}  // namespace cuttle::test
