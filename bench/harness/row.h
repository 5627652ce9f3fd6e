#pragma once

// A row is one piece of work with one figure, lower being better.

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "harness/session.h"

namespace cuttle::bench {

// A row that is ready to run. Its functions throw when a result is wrong.
struct Trial {
  std::function<double()> sample;  // Does the work once more and returns the figure.
  std::function<void()> finalCheck;
  int samples = 5;
  int warmUpSamples = 1;
  double warmUpSeconds = 0;    // For kernels, which a driver may improve as they run.
  std::size_t movedBytes = 0;  // Set when the figure reads better as a bandwidth.
  std::size_t deviceBytes = 0;
  double firstLaunch = 0;
  double secondLaunch = 0;
};

enum class Unit { Seconds, CoreShare };

struct Row {
  std::string group;
  std::string name;
  // The speed-up over NVIDIA's driver that Cuttle aims at; for a share of a core, the upper limit.
  double target = 1;
  std::function<Trial(Session&)> prepare;
  Unit unit = Unit::Seconds;
};

using Rows = std::vector<Row>;

void addHostRows(Rows& rows);
void addSolverRows(Rows& rows);
void addTransferRows(Rows& rows);
void addBuildRows(Rows& rows);
void addLinearAlgebraRows(Rows& rows);
void addStencilRows(Rows& rows);
void addPictureRows(Rows& rows);
void addSparseRows(Rows& rows);
void addReductionRows(Rows& rows);
void addSimulationRows(Rows& rows);
void addHashRows(Rows& rows);
void addBuiltinRows(Rows& rows);
void addImageRows(Rows& rows);

template <typename Work>
double secondsOf(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Seconds a step, for `count` calls of step(index) and then a wait for the queue.
template <typename Step>
double secondsEach(const Queue& queue, int count, const Step& step) {
  const double seconds = secondsOf([&] {
    for (int index = 0; index < count; ++index) step(index);
    finish(queue);
  });
  return seconds / count;
}

// Passes when |got - expected| <= tolerance * (1 + |expected|), so never for a NaN.
void expectNear(double got, double expected, double tolerance, std::size_t index = 0);
inline void expectEqual(double got, double expected, std::size_t index = 0) {
  expectNear(got, expected, 0, index);
}

// Indices below `count`, scattered, with the first and the last.
std::vector<std::size_t> sampleIndices(std::size_t count);

}  // namespace cuttle::bench
