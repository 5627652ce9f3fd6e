// Sequences of different small kernels, fills and copies, as an iterative solver enqueues them.

#include <format>
#include <random>

#include "harness/row.h"

namespace cuttle::bench {
namespace {

constexpr std::size_t kFieldItems = 4096;
constexpr std::size_t kFieldBytes = kFieldItems * sizeof(cl_uint);
constexpr int kMostStages = 50;

// Each buffer holds one value in all its elements, which the host follows.
class Solver {
 public:
  Solver(const Session& session, int stages) : queue_(session.queue()) {
    std::string source;
    for (int stage = 0; stage < kMostStages; ++stage) {
      source += std::format(
          "kernel void stage{0}(global const uint* in, global const uint* bias, global uint* out) "
          "{{"
          "  size_t i = get_global_id(0);"
          "  out[i] = in[i] * {1}u + bias[i];"
          "}}\n",
          stage, factorOf(stage));
    }
    const Program program = session.build(source);
    for (int stage = 0; stage < stages; ++stage) {
      kernels_.push_back(createKernel(program, std::format("stage{}", stage)));
    }
    for (Field* field : {&current_, &next_, &bias_}) {
      *field = {session.createBuffer(kFieldBytes), 1};
      fill(queue_, field->buffer, field->value, kFieldBytes);
    }
  }

  void step() {
    fillBias(7);
    for (std::size_t stage = 0; stage < kernels_.size(); ++stage) {
      if (stage == kernels_.size() / 2) copyToBias();
      launch(stage);
    }
  }

  void randomCommand() {
    const std::size_t choice = random_() % (kernels_.size() + 2);
    if (choice < kernels_.size()) {
      launch(choice);
    } else if (choice == kernels_.size()) {
      fillBias(random_());
    } else {
      copyToBias();
    }
  }

  void checkResult() const {
    expectEqual(readWord(queue_, current_.buffer, kFieldItems - 1), current_.value);
  }

 private:
  struct Field {
    Buffer buffer;
    cl_uint value = 0;
  };

  static cl_uint factorOf(std::size_t stage) { return 2 * stage + 3; }

  void launch(std::size_t stage) {
    setArguments(kernels_[stage], current_.buffer, bias_.buffer, next_.buffer);
    enqueue(queue_, kernels_[stage], global_, local_);
    next_.value = current_.value * factorOf(stage) + bias_.value;
    std::swap(current_, next_);
  }

  void fillBias(cl_uint value) {
    fill(queue_, bias_.buffer, value, kFieldBytes);
    bias_.value = value;
  }

  void copyToBias() {
    CHECK_CL(clEnqueueCopyBuffer, queue_.get(), current_.buffer.get(), bias_.buffer.get(), 0, 0,
             kFieldBytes, 0, nullptr, nullptr);
    bias_.value = current_.value;
  }

  Queue queue_;
  std::vector<Kernel> kernels_;
  Field current_, next_, bias_;
  Range global_{kFieldItems}, local_{256};
  std::minstd_rand random_{1};  // NOLINT(bugprone-random-generator-seed): the same for each driver.
};

auto repeated(int stages, int steps, void (*step)(Solver&)) {
  return [=](Session& session) {
    const auto solver = std::make_shared<Solver>(session, session.size(3, stages));
    return Trial{[=, queue = session.queue(), count = session.size(8, steps)] {
      const double seconds = secondsEach(queue, count, [&](int) { step(*solver); });
      solver->checkResult();
      return seconds;
    }};
  };
}

void plainStep(Solver& solver) { solver.step(); }

void stepAndRead(Solver& solver) {
  solver.step();
  solver.checkResult();
}

}  // namespace

void addSolverRows(Rows& rows) {
  rows.insert(rows.end(),
              {{"host", "solver-5-kernels", 2, repeated(5, 400, plainStep)},
               {"host", "solver-50-kernels", 2, repeated(kMostStages, 80, plainStep)},
               {"host", "solver-5-kernels-and-read", 1.3, repeated(5, 300, stepAndRead)},
               {"host", "solver-50-kernels-and-read", 1.3, repeated(kMostStages, 80, stepAndRead)},
               {"host", "never-repeating", 1,
                repeated(20, 4000, [](Solver& solver) { solver.randomCommand(); })}});
}

}  // namespace cuttle::bench
