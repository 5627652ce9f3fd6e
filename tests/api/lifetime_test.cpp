#include <atomic>
#include <mutex>

#include "api/api_test.h"

namespace cuttle::test {
namespace {

class LifetimeTest : public ApiTest {
 public:
  // Adds `name` to destroyed() when the object goes.
  template <typename Raw, typename Register>
  static void watch(Register addCallback, Raw object, const char* name) {
    const auto note = [](Raw, void* text) {
      const std::lock_guard lock(mutex);
      names += static_cast<const char*>(text);
    };
    check(addCallback(object, note, const_cast<char*>(name)));
  }
  static std::string destroyed() {
    const std::lock_guard lock(mutex);
    return names;
  }
  void SetUp() override { names.clear(); }

 private:
  static inline std::mutex mutex;
  static inline std::string names;
};

TEST_F(LifetimeTest, DestructorCallbacksRunNewestFirstAndChildrenBeforeParents) {
  auto whole = zeros<int>(256);
  auto piece = part(whole, 128, 1);
  watch(clSetContextDestructorCallback, context.get(), "context");
  watch(clSetMemObjectDestructorCallback, whole.get(), "older ");
  watch(clSetMemObjectDestructorCallback, whole.get(), "newer ");
  watch(clSetMemObjectDestructorCallback, piece.get(), "piece ");
  context.reset();
  queue.reset();
  whole.reset();
  EXPECT_EQ(destroyed(), "");
  piece.reset();
  EXPECT_EQ(destroyed(), "piece newer older context");
}

TEST_F(LifetimeTest, HeldWorkOutlivesEveryHandle) {
  const Event gate = userEvent();
  Event done;
  int result = 0;
  {
    const auto values = buffer<int>({40});
    watch(clSetMemObjectDestructorCallback, values.get(), "values");
    const Kernel add = shared("add");
    setArguments(add, values, 2);
    check(enqueue(queue, add, {1}, {gate}));
    check(clEnqueueReadBuffer(queue, values, CL_FALSE, 0, 4, &result, 0, nullptr, done.out()));
  }
  queue.reset();
  context.reset();
  EXPECT_EQ(destroyed(), "");
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clWaitForEvents(1, done.address()));
  EXPECT_EQ(result, 42);
  EXPECT_TRUE(eventually([] { return destroyed() == "values"; }));
}

TEST_F(LifetimeTest, AKernelDoesNotKeepItsArgumentsAndSaysSo) {
  const Kernel add = shared("add");
  {
    const auto values = zeros<int>(1);
    watch(clSetMemObjectDestructorCallback, values.get(), "values");
    setArguments(add, values, 1);
  }
  EXPECT_EQ(destroyed(), "values");
  EXPECT_EQ(enqueue(queue, add, {1}), CL_INVALID_MEM_OBJECT);
  EXPECT_THAT(lastError(), HasSubstr("of kernel add has been released"));
}

TEST_F(LifetimeTest, HandlesOfDestroyedObjectsAreErrors) {
  cl_mem memory = zeros<int>(1).get();
  cl_event event = userEvent().get();
  cl_program program = source("").get();
  const auto younger = zeros<int>(1);
  EXPECT_EQ(clReleaseMemObject(memory), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clReleaseEvent(event), CL_INVALID_EVENT);
  EXPECT_EQ(clReleaseProgram(program), CL_INVALID_PROGRAM);
}

TEST_F(LifetimeTest, ANumberIsNotABuffer) {
  for (const cl_long number : {4096, -1}) {
    EXPECT_EQ(clSetKernelArg(shared("add"), 0, sizeof number, &number), CL_INVALID_MEM_OBJECT);
  }
}

TEST_F(LifetimeTest, OneReleaseTooManyIsAnError) {
  const Kernel add = shared("add");
  const auto program = query<cl_program>(clGetKernelInfo, add, CL_KERNEL_PROGRAM);
  EXPECT_EQ(clReleaseProgram(program), CL_INVALID_PROGRAM);
  EXPECT_EQ(query<std::string>(clGetProgramInfo, program, CL_PROGRAM_SOURCE), kSharedSource);
}

TEST_F(LifetimeTest, ThreadsShareAKernelAQueueAndTheirObjects) {
  constexpr int kThreads = 4, kRounds = 50;
  const auto total = zeros<int>(1);
  const Kernel add = shared("add");
  setArguments(add, total, 1);
  std::atomic<int> wrong = 0;
  const auto work = [&] {
    const Queue own = makeQueue();
    for (int round = 0; round < kRounds; ++round) {
      const Event gate = userEvent();
      Event added;
      check(enqueue(queue, add, {1}, {gate}, added.out()));
      const auto scratch = zeros<int>(2);
      fill(own, scratch, round, {added});
      check(clSetUserEventStatus(gate, CL_COMPLETE));
      if (read(scratch, own) != std::vector{round, round}) ++wrong;
    }
  };
  {
    std::array<std::jthread, kThreads> threads;
    for (std::jthread& thread : threads) thread = std::jthread(work);
  }
  EXPECT_EQ(wrong, 0);
  EXPECT_THAT(read(total), ElementsAre(kThreads * kRounds));
}

class ExitFixture : public ApiTest {
  void TestBody() override {}
};
ExitFixture* leftForExit = nullptr;

// Handlers run last to first. The first one here runs after CUDA has shut down, when objects can
// still be released but no longer used.
[[noreturn]] void exitWithLiveObjects() {
  std::atexit([] {
    delete leftForExit;
    std::fputs("and released\n", stderr);
  });
  leftForExit = new ExitFixture;
  std::atexit([] {
    const int value = leftForExit->read(leftForExit->buffer<int>({7}))[0];
    std::fprintf(stderr, "read %d at exit ", value);
  });
  ApiTest::fill(leftForExit->queue, leftForExit->zeros<int>(1024), 1);
  std::exit(0);
}

TEST(ExitDeathTest, ObjectsWorkAndAreReleasedInExitHandlers) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exitWithLiveObjects(), ::testing::ExitedWithCode(0), "read 7 at exit and released");
}

}  // namespace
}  // namespace cuttle::test
