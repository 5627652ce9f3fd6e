#include <sys/wait.h>

#include <csignal>
#include <future>
#include <sstream>
#include <thread>

#include "compiler/compiler_fixture.h"

namespace cuttle::test {
namespace {

class Process : public CompilerTest {
 protected:
  // Runs a scenario in a child, which starts compilers of its own.
  static void inChild(const auto& scenario) {
    const auto run = [&] {
      scenario();
      _exit(HasFailure() ? 1 : 0);
    };
    EXPECT_EXIT(run(), ::testing::ExitedWithCode(0), "");
  }

  // Those started during this test: they inherit the name of its cache.
  [[nodiscard]] std::vector<pid_t> compilers() const {
    std::vector<pid_t> found;
    for (const fs::path& process : fs::directory_iterator("/proc")) {
      std::error_code gone;
      if (fs::read_symlink(process / "exe", gone).filename() != "cuttle-compiler") continue;
      std::stringstream environment;
      environment << std::ifstream(process / "environ").rdbuf();
      if (environment.str().contains((folder / "cache").native())) {
        found.push_back(std::stoi(process.filename()));
      }
    }
    return found;
  }

  static void waitUntil(const auto& condition) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
    while (!condition()) {
      if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("Waited in vain.");
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }

  // Returns once the only compiler is well into a build.
  void awaitBusyCompiler() const {
    waitUntil([&] {
      const std::vector<pid_t> running = compilers();
      if (running.empty()) return false;
      constexpr int kUserTimeField = 14;
      std::ifstream status("/proc/" + std::to_string(running[0]) + "/stat");
      std::string field = "0";
      for (int index = 0; index < kUserTimeField; ++index) status >> field;
      return std::stol(field) > sysconf(_SC_CLK_TCK) / 3;
    });
  }

  // Expands to 4^depth statements.
  static std::string hugeSource(int depth, const std::string& statement) {
    std::string text = "#define M0 " + statement + "\n";
    for (int level = 0; level < depth; ++level) {
      text += std::format("#define M{1} M{0} M{0} M{0} M{0}\n", level, level + 1);
    }
    return text + std::format("kernel void k(global int* o) {{ M{} }}", depth);
  }
};

TEST_F(Process, IsNotStartedForACachedBuild) {
  inChild([] { build(kStoreOne); });
  waitUntil([&] { return compilers().empty(); });
  inChild([&] {
    EXPECT_EQ(build(kStoreOne)->kernels.size(), 1);
    EXPECT_THAT(compilers(), ::testing::IsEmpty());
  });
}

TEST_F(Process, IsNoChildOfTheApplication) {
  inChild([] {
    EXPECT_EQ(valueOf("1"), 1);
    EXPECT_EQ(wait(nullptr), -1);
  });
}

TEST_F(Process, ServesAHostThatIgnoresChildrenAndClosesItsInput) {
  inChild([] {
    signal(SIGCHLD, SIG_IGN);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    EXPECT_EQ(valueOf("2"), 2);
  });
}

TEST_F(Process, ServesAHostWhoseDirectoryIsGone) {
  fs::create_directory("gone");
  fs::current_path("gone");
  fs::remove(folder / "gone");
  EXPECT_EQ(valueOf("2"), 2);
}

TEST_F(Process, ServesBothSidesOfAFork) {
  EXPECT_EQ(valueOf("1"), 1);
  inChild([] { EXPECT_EQ(valueOf("2"), 2); });
  EXPECT_EQ(valueOf("3"), 3);
}

TEST_F(Process, ServesManyThreads) {
  std::vector<std::future<std::uint32_t>> values;
  for (int number = 1; number <= 12; ++number) {
    values.push_back(
        std::async(std::launch::async, [=] { return valueOf(std::to_string(number)); }));
  }
  for (std::uint32_t number = 1; auto& value : values) EXPECT_EQ(value.get(), number++);
}

TEST_F(Process, IsReplacedWhenKilledWhileIdle) {
  inChild([&] {
    EXPECT_EQ(valueOf("1"), 1);
    kill(compilers().at(0), SIGKILL);
    waitUntil([&] { return compilers().empty(); });
    EXPECT_EQ(valueOf("2"), 2);
  });
}

TEST_F(Process, FailsOneBuildWhenKilledAtWork) {
  inChild([&] {
    auto result = std::async(std::launch::async, [] { return tryBuild(hugeSource(20, "")); });
    awaitBusyCompiler();
    kill(compilers().at(0), SIGKILL);
    EXPECT_THAT(failureLog(result.get()), HasSubstr("The compiler crashed or was killed."));
    EXPECT_EQ(valueOf("2"), 2);
  });
}

TEST_F(Process, EndsWithItsHostEvenAtWork) {
  const pid_t host = fork();
  if (host == 0) _exit(tryBuild(hugeSource(20, "")).module ? 0 : 1);
  awaitBusyCompiler();
  kill(host, SIGKILL);
  waitpid(host, nullptr, 0);
  waitUntil([&] { return compilers().empty(); });
  EXPECT_THAT(compilers(), ::testing::IsEmpty());
}

TEST_F(Process, StopsAtItsMemoryLimit) {
  inChild([] {
    setenv("CUTTLE_COMPILER_MIB", "64", 1);
    EXPECT_THAT(failureLog(tryBuild(hugeSource(14, "++*o;"))), HasSubstr("memory limit of 64 MiB"));
    EXPECT_EQ(valueOf("2"), 2);
  });
}

}  // namespace
}  // namespace cuttle::test
