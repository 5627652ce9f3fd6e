#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <iostream>
#include <map>
#include <sstream>
#include <thread>

#include "faults/counts.h"
#include "support/opencl_test.h"
#include "tools/process.h"

namespace cuttle::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kEmulated = "CUTTLE_EMULATE=1";

// Whatever happens to it, a scenario ends by itself, cleanly, with no wrong result.
tool::Finished play(const char* scenario, std::vector<std::string> variables = {}) {
  platform();  // Chooses the device and the cache for child processes too.
  SCOPED_TRACE(::testing::PrintToString(variables));
  variables.insert(variables.begin(), {"timeout", "300", "env"});
  variables.insert(variables.end(), {buildDirectory() / "tests/bin/fault_scenarios", scenario});
  tool::Finished run = tool::runToEnd(variables);
  EXPECT_EQ(run.status, 0) << run.errors;
  EXPECT_THAT(run.output, Not(HasSubstr("WRONG")));
  return run;
}

// What such a call was to give back stays.
bool mayLeak(const std::string& function) {
  return function.ends_with("Destroy") || function.ends_with("Unload");
}

void expectToSurvive(const std::string& function, int call, std::map<std::string, int> kept) {
  // Only a cold cache assembles.
  const bool assembles = function.starts_with("cuLink") || function.starts_with("nvPTXCompiler");
  const char* cache = assembles ? "CUTTLE_CACHE_MIB=0" : "CUTTLE_CACHE_MIB=";
  // Every other failure is a lack of memory, after which Cuttle may try again.
  const std::string failure =
      "CUTTLE_EMULATE_FAIL=" + function + ":" + std::to_string(call) + (call % 2 == 0 ? ":2" : "");
  const tool::Finished run =
      play(mayLeak(function) ? "everything" : "everything-and-count", {kEmulated, cache, failure});
  if (assembles || (function.starts_with("cuGraph") && call % 2 == 0)) {
    EXPECT_THAT(run.output, HasSubstr("finished")) << "There is another way: " << failure;
  }
  for (const auto& [kind, held] : countsIn(run.output, "held")) {
    // A stream keeps some graphs of Cuttle's own kernels. The others go with their modules.
    if (kind == "graph" || kind == "executable" || kind == "node") continue;
    EXPECT_LE(held, kept[kind]) << kind << " after " << failure;
  }
}

TEST(Faults, EachDriverCallFailsInTurn) {
  constexpr int kEveryCallUpTo = 4;
  const tool::Finished sound = play("everything-and-count", {kEmulated, "CUTTLE_CACHE_MIB=0"});
  ASSERT_THAT(sound.output, HasSubstr("finished"));
  // Streams and their buffers stay for the next queue, and so does the module of Cuttle's own
  // kernels.
  auto kept = countsIn(sound.output, "held");
  ASSERT_EQ(kept["module"], 1);
  for (const char* kind : {"array", "texture", "surface", "link"}) ASSERT_EQ(kept[kind], 0) << kind;
  const auto calls = countsIn(sound.output, "calls");
  EXPECT_GT(calls.size(), 30);
  std::vector<std::pair<std::string, int>> failures;
  for (const auto& [function, count] : calls) {
    // Attributes and polls are asked for hundreds of times, so later calls are sampled.
    for (int call = 1; call <= count; call = call < kEveryCallUpTo ? call + 1 : call * 3 / 2) {
      failures.emplace_back(function, call);
    }
  }
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = 0; (index = next++) < failures.size();) {
      expectToSurvive(failures[index].first, failures[index].second, kept);
    }
  };
  const std::array workers{std::jthread(work), std::jthread(work), std::jthread(work)};
}

TEST(Faults, TheLinkerAssemblesOnlyWhatThePtxCompilerCannot) {
  std::vector<std::string> variables{kEmulated, "CUTTLE_CACHE_MIB=0", "CUTTLE_LOG=1"};
  EXPECT_THAT(play("everything", variables).errors, Not(HasSubstr("linker")));
  variables.emplace_back("CUTTLE_EMULATE_FAIL=nvPTXCompilerCompile:1");
  const tool::Finished run = play("everything", variables);
  EXPECT_THAT(run.errors, HasSubstr("linker"));
  EXPECT_THAT(run.output, HasSubstr("finished"));
}

TEST(Faults, AKernelFaultEndsItsDependentsAndIsExplainedOnce) {
  const tool::Finished run = play("kernel-fault");
  EXPECT_EQ(run.output, "woken 2\nfailed\nfailed\n");
  EXPECT_THAT(run.errors, ContainsRegex("stray.*illegal memory access.*--check"));
  EXPECT_EQ(std::ranges::count(run.errors, '\n'), 1) << run.errors;
}

TEST(Faults, OutOfMemoryGivesItsNumbersAndPasses) {
  EXPECT_THAT(play("out-of-memory", {"CUTTLE_EMULATE_MEMORY=256"}).output,
              ContainsRegex("error -4\\. .*[0-9]+ .*[0-9]+ .*free"));
}

TEST(Faults, ALaunchWithTooMuchPrivateMemoryIsRefusedAndItsQueueCarriesOn) {
  EXPECT_THAT(play("private-memory", {kEmulated, "CUTTLE_EMULATE_MEMORY=256"}).output,
              ContainsRegex("^-4 .*private memory.*free.*\n-5 .*private memory.*\nfinished"));
}

TEST(Faults, AVariantWithTooMuchPrivateMemoryIsDroppedAndItsLaunchRuns) {
  const auto logOf = [](const char* scenario, const char* memory) {
    return play(scenario,
                {kEmulated, memory, "CUTTLE_LOG=1", "CUTTLE_SPECIALIZE=always:32x1x1/4x1x1"})
        .errors;
  };
  EXPECT_THAT(logOf("small-private-array", "CUTTLE_EMULATE_MEMORY=64"), Not(HasSubstr("variant")));
  EXPECT_THAT(logOf("small-private-array", "CUTTLE_EMULATE_MEMORY=32"),
              ContainsRegex("variant of hoard was not built.*private memory.*free"));
  EXPECT_THAT(logOf("large-private-array", "CUTTLE_EMULATE_MEMORY=2048"),
              ContainsRegex("variant of hoard was not built.*private memory"));
}

TEST(Faults, AStagedCopyThatLacksMemoryDoesNotWaitForItself) {
  for (const char* call : {"2", "3"}) {
    const std::string failure = std::string("CUTTLE_EMULATE_FAIL=cuMemHostAlloc:") + call + ":2";
    EXPECT_EQ(play("release-behind-write", {kEmulated, failure}).output, "finished\n");
  }
}

TEST(Faults, AForkedChildIsRefusedAndTheParentCarriesOn) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "The sanitizer's own allocator can stay locked in a child of a threaded program.";
#endif
  EXPECT_EQ(play("fork").output, "child 0\nparent 500\n");
}

TEST(Faults, ExitDoesNotMindWorkInFlight) {
  EXPECT_EQ(play("exit").output, "leaving\n");
  EXPECT_THAT(play("exit", {"CUTTLE_PROFILE=1"}).errors, HasSubstr("clEnqueueNDRangeKernel"));
}

// CUDA shuts down under Cuttle's threads when a program exits with commands still on the host.
TEST(Faults, CudaShuttingDownIsNoFaultEvenForWaitingQueues) {
  for (const char* function : {"cuLaunchKernel", "cuGraphLaunch"}) {
    for (int call = 1; call <= 6; ++call) {
      const std::string failure =
          std::string("CUTTLE_EMULATE_FAIL=") + function + ":" + std::to_string(call) + ":4";
      EXPECT_EQ(play("everything", {kEmulated, failure}).errors, "") << failure;
    }
  }
}

TEST(Faults, APrintfFloodLosesOnlyWholeLines) {
  std::istringstream lines(play("printf-flood").output);
  std::map<std::string, int> counts;
  for (std::string line; std::getline(lines, line);) ++counts[line];
  EXPECT_THAT(counts, ::testing::ElementsAre(::testing::Pair("finished", 1),
                                             ::testing::Pair("said", ::testing::Gt(10'000))));
}

struct Footprint {
  std::size_t host = 0;
  std::size_t device = 0;
};

// Halfway through the scenario, and at its end.
std::array<Footprint, 2> footprintsOf(const char* scenario) {
  const std::string output = play(scenario).output;
  std::cout << output;
  std::istringstream words(output);
  std::array<Footprint, 8> footprints;
  std::string word;
  for (auto& [host, device] : footprints) words >> word >> host >> word >> device;
  return {footprints[3], footprints[7]};
}

// The pool may grow to the most that 8 threads hold at once. Each cycle that leaked would add 1
// MiB.
constexpr std::size_t kPoolSlack = 256 << 20;

TEST(Faults, EightThreadsCreateLaunchAndRelease) {
  if (!onEmulator()) GTEST_SKIP() << "A GPU runs the longer test.";
  const auto [halfway, atEnd] = footprintsOf("churn");
  EXPECT_GT(halfway.host, 0);
  EXPECT_LE(atEnd.device, halfway.device + kPoolSlack);
}

TEST(Faults, AMillionCyclesLeaveMemoryFlat) {
  SKIP_WITHOUT_GPU();
  const auto [halfway, atEnd] = footprintsOf("long-churn");
  EXPECT_GT(halfway.host, 0);
  EXPECT_LT(atEnd.host, halfway.host + (8 << 20));
  EXPECT_GT(halfway.device, 0);
  EXPECT_LE(atEnd.device, halfway.device + kPoolSlack);
}

}  // namespace
}  // namespace cuttle::test
