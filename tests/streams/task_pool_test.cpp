#include "task_pool.h"

#include <gtest/gtest.h>

#include <future>
#include <thread>

namespace cuttle::test {
namespace {

using namespace std::chrono_literals;

TEST(TaskPool, StoppingWaitsForUninterruptedWork) {
  static TaskPool& pool = *new TaskPool("test", 1);
  static std::atomic<bool> started = false;
  static std::atomic<bool> finished = false;
  pool.post([] {
    const TaskPool::Uninterrupted working;
    started = true;
    started.notify_one();
    std::this_thread::sleep_for(50ms);
    finished = true;
  });
  started.wait(false);
  pool.stop(0ms);
  EXPECT_TRUE(finished);
}

TEST(TaskPool, AfterStoppingATaskEndsAtItsNextUninterruptedWork) {
  static TaskPool& pool = *new TaskPool("test", 1);
  static std::atomic<int> stage = 0;
  auto outcome = std::make_shared<std::promise<const char*>>();
  std::future<const char*> result = outcome->get_future();
  pool.post([outcome = std::move(outcome)] {
    stage = 1;
    stage.notify_one();
    stage.wait(1);
    try {
      const TaskPool::Uninterrupted working;
      outcome->set_value("went on");
    } catch (const std::exception&) {
      outcome->set_value("failed");
    } catch (...) {
      outcome->set_value("ended");
      throw;
    }
  });
  stage.wait(0);
  pool.stop(0ms);
  stage = 2;
  stage.notify_one();
  EXPECT_STREQ(result.get(), "ended");
  EXPECT_NO_THROW(const TaskPool::Uninterrupted outsideAnyTask);
}

}  // namespace
}  // namespace cuttle::test
