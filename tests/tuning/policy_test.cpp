#include <gtest/gtest.h>

#include <cmath>
#include <future>
#include <random>

#include "tuning/simulation.h"

namespace cuttle::test {
namespace {

Simulation::Cost costs(double generic, double specialised) {
  return [=](const Specialization* code, const Call&) {
    return code != nullptr ? specialised : generic;
  };
}

bool knows(const Variant* variant, std::size_t argument) {
  return !variant->specialization.arguments.at(argument).value.empty();
}

class Policy : public ::testing::Test {
 protected:
  ScopedSetting mode{"CUTTLE_SPECIALIZE", "1"};
  FakeKernel kernel;
};

TEST_F(Policy, AFasterVariantTakesOverAndTimingStops) {
  Simulation program(kernel, costs(500, 100));
  EXPECT_EQ(program.run(), nullptr);
  const Variant* best = program.run({}, 400);
  ASSERT_NE(best, nullptr);
  EXPECT_TRUE(best->specialization.disjointBuffers);
  EXPECT_EQ(best->specialization.arguments[1].alignment, 16);
  EXPECT_TRUE(knows(best, 2));
  EXPECT_FALSE(knows(best, 4)) << "a float's value gains nothing";
  const int trials = program.trials;
  EXPECT_LT(trials, 100);
  EXPECT_EQ(program.run({}, 1000), best);
  EXPECT_EQ(program.trials, trials);
}

TEST_F(Policy, SlowerVariantsCostFewLaunches) {
  Simulation program(kernel, costs(500, 5000));
  EXPECT_EQ(program.run({}, 400), nullptr);
  EXPECT_EQ(program.microseconds, 400 * 500 + 4500.0 * program.builds.size());
}

TEST_F(Policy, ClimbsToAShapeThatWasNoFirstGuess) {
  Simulation program(kernel, [](const Specialization* code, const Call&) {
    if (code == nullptr || !code->block) return 2000.0;
    const Shape& items = code->itemsPerThread;
    return 200 + 300 * std::abs(std::log2(items[0] / 8.0)) + 300 * std::log2(items[1]);
  });
  EXPECT_EQ(program.run({}, 200)->specialization.itemsPerThread, (Shape{8, 1, 1}));
}

TEST_F(Policy, NoLaunchWaitsForACompile) {
  Simulation program(kernel, costs(50'000, 100));
  for (int launch = 0; launch < 50; ++launch) {
    EXPECT_EQ(program.enqueue(), nullptr);
    program.drain();
  }
  EXPECT_TRUE(program.builds.empty());
  program.runBackground();
  EXPECT_NE(program.enqueue(), nullptr);
}

TEST_F(Policy, ALongQueueGetsFewLaunchesOfAnUnprovenVariant) {
  Simulation program(kernel, costs(5000, 50'000));
  program.run();
  int unproven = 0;
  for (int launch = 0; launch < 1000; ++launch) unproven += program.enqueue() != nullptr ? 1 : 0;
  EXPECT_EQ(unproven, 2);
}

TEST_F(Policy, LaunchesFarBackInAQueueGainFromThoseBeforeThem) {
  Simulation program(kernel, costs(1000, 100));
  std::vector<Tuner::Choice> queue(2000);
  for (int step = 0; step < 2000; ++step) queue[step] = program.chooseBehind(step, {.step = step});
  EXPECT_EQ(queue[20].provisional, 0);
  EXPECT_NE(queue[200].provisional, 0);
  for (int step = 0; step < 2000; ++step) {
    program.start(queue[step], {.step = step});
    if (step % 8 != 7) continue;
    program.drain();
    program.runBackground();
  }
  EXPECT_LT(program.microseconds, 400'000);
}

TEST_F(Policy, OnlyAnOpenSearchMakesAChoiceProvisional) {
  Simulation tiny(kernel, costs(4, 4));
  tiny.run({}, 3);
  EXPECT_EQ(tiny.chooseBehind(1'000'000).provisional, 0);

  const FakeKernel other;
  Simulation slow(other, costs(500'000, 100'000));
  slow.run({}, 3);
  EXPECT_EQ(slow.chooseBehind(1).provisional, 0);
  EXPECT_NE(slow.chooseBehind(10).provisional, 0);
  slow.run({}, 400);
  EXPECT_EQ(slow.chooseBehind(10).provisional, 0);
}

TEST_F(Policy, LittleGpuTimeBuysNoCompile) {
  Simulation program(kernel, costs(100, 10));
  program.run({}, 15);
  EXPECT_TRUE(program.builds.empty());
  program.run({}, 15);
  EXPECT_EQ(program.builds.size(), 1);
}

TEST_F(Policy, TinyKernelsAreLeftAloneDespiteSlowFirstLaunches) {
  int launches = 0;
  Simulation program(kernel, [&](auto*, auto&) { return ++launches <= 2 ? 300 : 4; });
  for (int launch = 0; launch < 5000; ++launch) program.enqueue();
  program.run({}, 5000);
  EXPECT_TRUE(program.builds.empty());
  EXPECT_LE(program.trials, 4);
}

TEST_F(Policy, ATinyKernelThatGrowsIsNoticed) {
  Simulation program(kernel, [](const Specialization* code, const Call& call) {
    return call.n < 100 ? 4 : (code != nullptr ? 100 : 500);
  });
  for (int n = 0; n < 10; ++n) program.run({.n = n});
  EXPECT_NE(program.run({.n = 1000}, 17'000), nullptr);
}

TEST_F(Policy, AScalarThatKeepsChangingIsLeftGeneric) {
  Simulation program(kernel, costs(500, 100));
  const Variant* last = nullptr;
  for (int step = 0; step < 1000; ++step) last = program.run({.step = step});
  ASSERT_NE(last, nullptr);
  EXPECT_TRUE(knows(last, 2));
  EXPECT_FALSE(knows(last, 3));
  EXPECT_LT(program.builds.size(), 15);
}

TEST_F(Policy, TwoAlternatingValuesAreBothKnown) {
  Simulation program(kernel, costs(500, 100));
  for (int launch = 0; launch < 600; ++launch) program.run({.step = launch % 2});
  EXPECT_TRUE(knows(program.run({.step = 0}), 3));
  EXPECT_TRUE(knows(program.run({.step = 1}), 3));
}

TEST_F(Policy, AScalarThatChangesEveryThousandLaunchesNeedsFewVariants) {
  Simulation program(kernel, costs(500, 100));
  for (int step = 0; step < 12; ++step) EXPECT_NE(program.run({.step = step}, 1000), nullptr);
  EXPECT_LE(program.builds.size(), 48);
}

TEST_F(Policy, LargeAndSmallLaunchesChooseSeparately) {
  Simulation program(kernel, [](const Specialization* code, const Call& call) {
    return (code != nullptr) == (call.global[1] > 100) ? 300 : 900;
  });
  const Call small{.global = {2048, 16, 1}};
  for (int launch = 0; launch < 300; ++launch) {
    program.run();
    program.run(small);
  }
  EXPECT_NE(program.run(), nullptr);
  EXPECT_EQ(program.run(small), nullptr);
}

TEST_F(Policy, NoiseAndVaryingSizesDoNotMisleadIt) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const double factor = seed % 2 == 0 ? 0.5 : 1.3;
    std::mt19937 random(seed);
    const FakeKernel fresh;
    Simulation program(fresh, [&](const Specialization* code, const Call& call) {
      const double delay = random() % 10 == 0 ? 2000 : random() % 20;
      return call.global[1] * (code != nullptr ? factor : 1) / 2 + delay;
    });
    const Variant* last = nullptr;
    for (int launch = 0; launch < 500; ++launch) {
      last = program.run({.global = {2048, 1024 + 8 * (random() % 64), 1}});
    }
    EXPECT_EQ(last != nullptr, factor < 1) << "seed " << seed;
  }
}

TEST_F(Policy, FailedAndOversizedBuildsLeaveTheGenericCode) {
  Simulation failing(kernel, costs(500, 100));
  failing.buildsFail = true;
  EXPECT_EQ(failing.run({}, 500), nullptr);
  EXPECT_LT(failing.builds.size(), 15);

  const FakeKernel other;
  Simulation cramped(other, costs(500, 100));
  cramped.maxBlockThreads = 16;
  EXPECT_EQ(cramped.run({}, 500), nullptr);
  EXPECT_LT(cramped.trials, 15);
}

TEST_F(Policy, CooperatingWorkItemsAreNeverReshaped) {
  kernel.code.isReshapable = false;
  kernel.code.traits.hasLoadLoops = true;
  Simulation program(kernel, costs(500, 100));
  ASSERT_NE(program.run({}, 300), nullptr);
  for (const Specialization& build : program.builds) {
    EXPECT_FALSE(build.block);
    EXPECT_EQ(build.localSize, (Shape{32, 8, 1}));
  }
}

TEST_F(Policy, ItemsThatMeetAtBarriersKeepWholeWarpsOfOneGroup) {
  kernel.code.isReshapable = false;
  kernel.code.isCoarsenable = true;
  Simulation program(kernel, [](const Specialization* code, const Call&) {
    return code != nullptr ? 2000.0 / code->itemsPerThread[1] : 4000;
  });
  const Specialization best = program.run({}, 300)->specialization;
  EXPECT_EQ(best.itemsPerThread, (Shape{1, 8, 1}));
  EXPECT_EQ(best.block, (Shape{32, 1, 1}));
}

TEST_F(Policy, FewLoopingThreadsGetSpareRegisters) {
  for (const std::size_t rows : {2, 2048}) {
    FakeKernel looping;
    looping.code.traits.hasLoadLoops = true;
    Simulation program(looping, costs(5000, 100));
    program.run({.global = {2048, rows, 1}, .local = {32, 1, 1}});
    EXPECT_EQ(program.builds.at(0).spareRegisters, rows == 2);
  }
}

TEST_F(Policy, HiddenAccessesMayAliasAnything) {
  kernel.code.hasHiddenAccesses = true;
  Simulation program(kernel, costs(500, 100));
  EXPECT_FALSE(program.run({}, 100)->specialization.disjointBuffers);
}

TEST_F(Policy, OneLaunchARunIsFastFromTheSecondRun) {
  std::vector<double> times;
  for (int run = 0; run < 3; ++run) {
    Simulation program(kernel, costs(200, 50), true);
    program.run();
    times.push_back(program.microseconds);
    program.exitAbruptly();
  }
  EXPECT_EQ(times, (std::vector<double>{200, 50, 50}));
}

TEST_F(Policy, ABadFirstGuessIsNotRepeatedInTheThirdRun) {
  std::vector<double> times;
  for (int run = 0; run < 3; ++run) {
    Simulation program(kernel, costs(200, 260), true);
    program.run();
    times.push_back(program.microseconds);
  }
  EXPECT_EQ(times, (std::vector<double>{200, 260, 200}));
}

TEST_F(Policy, AFinishedSearchIsRememberedWhole) {
  Simulation first(kernel, costs(500, 100));
  const Specialization best = first.run({}, 400)->specialization;
  first.exitAbruptly();
  Simulation second(kernel, costs(500, 100));
  EXPECT_EQ(second.run()->specialization, best);
  second.run({}, 100);
  EXPECT_EQ(second.builds.size(), 1);
  EXPECT_EQ(second.trials, 0);
}

TEST_F(Policy, AScalarThatChangesEachRunIsLeftGeneric) {
  const Variant* last = nullptr;
  for (int run = 0; run < 4; ++run) {
    Simulation program(kernel, costs(200, 50), true);
    last = program.run({.step = run});
  }
  EXPECT_NE(last, nullptr);
}

TEST_F(Policy, TheEnvironmentTurnsItOffOrForcesIt) {
  {
    const ScopedSetting off("CUTTLE_SPECIALIZE", "0");
    EXPECT_EQ(Simulation(kernel, costs(1, 1)).tuner, nullptr);
  }
  const ScopedSetting always("CUTTLE_SPECIALIZE", "always:16x2x1/2x4x1/8");
  Simulation program(kernel, costs(1, 9));
  const Specialization& forced = program.run({}, 10)->specialization;
  EXPECT_EQ(forced.block, (Shape{16, 2, 1}));
  EXPECT_EQ(forced.itemsPerThread, (Shape{2, 4, 1}));
  EXPECT_EQ(forced.unrollDepth, 8);
  EXPECT_EQ(program.builds.size(), 1);
  EXPECT_EQ(program.trials, 0);
}

// Mostly the usual launch, with a few things changed.
Call randomCall(std::mt19937& random, unsigned oddness) {
  Call call;
  const auto sometimes = [&] { return random() % 1000 < oddness; };
  if (sometimes()) call.in.offset = 1UZ << random() % 6;
  if (sometimes()) call.out = {&Call::first, (1 << 20) - 4 + random() % 3 * 4, 64};
  if (sometimes()) call.in.memory = nullptr;
  if (sometimes()) call.in.size = 1UZ << 31;
  if (sometimes()) call.n ^= 1 << random() % 32;
  if (sometimes()) call.step = -1;
  if (sometimes()) call.offset[random() % 3] = random() % 2 == 0 ? 5 : (1U << 31) - 1;
  if (sometimes()) call.global[random() % 2] += random() % 3 * 16;
  if (sometimes()) call.global = {1, 1 << 22, 1};
  if (sometimes()) call.local = {random() % 2 == 0 ? 64U : 8U, 16, 1};
  return call;
}

TEST_F(Policy, NoLaunchGetsAVariantWhoseAssumptionsFail) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    const ScopedSetting chosen("CUTTLE_SPECIALIZE", seed % 4 == 0 ? "always" : "1");
    std::mt19937 random(seed);
    FakeKernel fresh;
    fresh.info.allowsNonUniformGroups = true;
    fresh.code.isReshapable = seed % 3 != 0;
    fresh.code.isCoarsenable = seed % 6 == 0;
    fresh.code.traits.usesGroups = seed % 5 != 0;
    int specialised = 0;
    for (int run = 0; run < 2; ++run) {
      Simulation program(fresh, costs(5000, 100), true);
      program.maxBlockThreads = 512;
      for (int launch = 0; launch < 300; ++launch) {
        specialised += program.run(randomCall(random, 2 + seed * 6)) != nullptr ? 1 : 0;
      }
      EXPECT_LE(program.builds.size(), 96);
    }
    EXPECT_GT(specialised, 100) << "seed " << seed;
  }
}

TEST_F(Policy, ThreadsShareATuner) {
  Simulation program(kernel, costs(500, 100));
  std::vector<std::future<void>> threads(4);
  for (auto& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (int step = 0; step < 500; ++step) program.run({.step = step});
    });
  }
  for (auto& thread : threads) thread.get();
  EXPECT_NE(program.run({}, 500), nullptr);
}

}  // namespace
}  // namespace cuttle::test
