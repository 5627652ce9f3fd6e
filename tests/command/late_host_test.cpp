// PyOpenCL programs whose host is busy elsewhere while a kernel ends.

#include <gmock/gmock.h>

#include "support/environment.h"
#include "tools/process.h"

namespace cuttle::test {
namespace {

constexpr const char* kLaunchAndSleep = R"py(
import sys, time, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
values = cl.Buffer(context, cl.mem_flags.READ_WRITE, 16)
def make(body):
    return cl.Program(context, "kernel void late(global int* x) {%s}" % body).build("-cl-std=CL3.0").late
make(sys.argv[1])(queue, (1,), None, values)
time.sleep(0.3)
exec(sys.argv[2])
)py";

class LateHost : public ::testing::Test {
 protected:
  void SetUp() override {
    platform();  // Chooses the device and the cache for child processes too.
    static const bool present =
        tool::runToEnd({"/usr/bin/python3", "-c", "import pyopencl"}).status == 0;
    if (!present) GTEST_SKIP() << "There is no PyOpenCL.";
  }

  static std::string errorsOf(const char* variable, const char* kernelBody, const char* nextCall) {
    return tool::runToEnd({"env", "PYOPENCL_NO_CACHE=1", variable, "/usr/bin/python3", "-c",
                           kLaunchAndSleep, kernelBody, nextCall})
        .errors;
  }
};

TEST_F(LateHost, WhicheverCallMeetsAFaultExplainsIt) {
  // An allocation does not wait for the kernel, which a busy machine may be slow to run.
  for (const char* call :
       {"cl.enqueue_copy(queue, bytearray(16), values)", "make('*x = 1;')",
        "[(cl.Buffer(context, cl.mem_flags.READ_WRITE, 4 << 20), time.sleep(0.3)) "
        "for _ in range(200)]"}) {
    EXPECT_THAT(errorsOf("CUTTLE_LOG=0", "x[1L << 42] = 1;", call),
                ::testing::ContainsRegex("kernel late.*--check"))
        << call;
  }
}

TEST_F(LateHost, TheProfileKeepsAKernelsDuration) {
  const char* lasts100Ms =
      "for (ulong t = clock_read_device(); clock_read_device() - t < 100000000;);";
  EXPECT_THAT(errorsOf("CUTTLE_PROFILE=1", lasts100Ms, "queue.finish()"),
              ::testing::ContainsRegex("kernel +late +1 +[0-9]{2,}\\."));
}

}  // namespace
}  // namespace cuttle::test
