#include <gmock/gmock.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <sstream>

#include "support/opencl_test.h"
#include "tools/process.h"

namespace cuttle::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

// Whatever happens to it, a scenario ends by itself, cleanly, with no wrong result.
tool::Finished play(const char* scenario, std::vector<std::string> variables = {}) {
  platform();  // Chooses the device and the cache for child processes too.
  SCOPED_TRACE(::testing::PrintToString(variables));
  variables.insert(variables.begin(), {"timeout", "120", "env"});
  variables.insert(variables.end(), {buildDirectory() / "tests/bin/fault_scenarios", scenario});
  tool::Finished run = tool::runToEnd(variables);
  EXPECT_EQ(run.status, 0) << run.errors;
  EXPECT_THAT(run.output, Not(HasSubstr("WRONG")));
  return run;
}

std::map<std::string, int> callsIn(const std::string& report) {
  std::map<std::string, int> calls;
  std::istringstream words(report);
  for (std::string word; words >> word;) {
    if (word == "calls" && words >> word) words >> calls[word];
  }
  return calls;
}

// What such a call was to give back stays, and after the others the context may be unreachable.
bool mayLeak(const std::string& function) {
  return function.ends_with("Destroy") || function.ends_with("Current");
}

TEST(Faults, EachDriverCallFailsInTurn) {
  constexpr int kEveryCallUpTo = 4;
  const std::string emulated = "CUTTLE_EMULATE=1";
  const tool::Finished sound = play("everything", {emulated});
  ASSERT_THAT(sound.output, HasSubstr("finished"));
  ASSERT_THAT(sound.output, Not(HasSubstr("HELD")));
  const auto calls = callsIn(sound.output);
  EXPECT_GT(calls.size(), 30);
  for (const auto& [function, count] : calls) {
    // Only a cold cache assembles.
    const char* cache = function.starts_with("cuLink") ? "CUTTLE_CACHE_MIB=0" : "CUTTLE_CACHE_MIB=";
    // Attributes and polls are asked for hundreds of times, so later calls are sampled.
    for (int call = 1; call <= count; call = call < kEveryCallUpTo ? call + 1 : call * 3 / 2) {
      const std::string failure = "CUTTLE_EMULATE_FAIL=" + function + ":" + std::to_string(call);
      const tool::Finished run = play("everything", {emulated, cache, failure});
      EXPECT_TRUE(mayLeak(function) || run.output.find("HELD") == std::string::npos) << failure;
      ASSERT_FALSE(HasFailure());
    }
  }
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

TEST(Faults, AForkedChildIsRefusedAndTheParentCarriesOn) {
  EXPECT_EQ(play("fork").output, "child 0\nparent 50\n");
}

TEST(Faults, ExitDoesNotMindWorkInFlight) {
  EXPECT_EQ(play("exit").output, "leaving\n");
  EXPECT_THAT(play("exit", {"CUTTLE_PROFILE=1"}).errors, HasSubstr("clEnqueueNDRangeKernel"));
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
  std::array<Footprint, 2> footprints;
  std::string word;
  for (auto& [host, device] : footprints) words >> word >> host >> word >> device;
  return footprints;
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
