// From source text to the first result.

#include <format>
#include <map>
#include <random>

#include "harness/row.h"

namespace cuttle::bench {
namespace {

constexpr int kManyKernels = 200;

struct BuildTimes {
  cl_uint salt = 0;
  double firstResult = 0;
  double allResults = 0;
};

BuildTimes buildAndRun(const Session& session, int kernels, int used, cl_uint salt) {
  std::string source = std::format("#define SALT {}u\n{}", salt, embeddedSource("build"));
  for (int number = 0; number < kernels; ++number) {
    source += std::format("{0}_KERNEL(k{1}, {1})\n", kernels == 1 ? "SMALL" : "LIBRARY", number);
  }
  const Queue& queue = session.queue();
  const Buffer tags = session.createBuffer(128), values = session.createBuffer(128);
  fill(queue, values, 0, 128);
  finish(queue);

  Program program;
  std::vector<Kernel> made;
  // Creates the kernels and then runs them, as programs do.
  const auto use = [&](cl_uint first, cl_uint end) {
    for (cl_uint number = first; number < end; ++number) {
      made.push_back(createKernel(program, std::format("k{}", number)));
    }
    for (cl_uint number = first; number < end; ++number) {
      setArguments(made[number], tags, values);
      enqueue(queue, made[number], {32}, {32});
      expectEqual(readWord(queue, tags), salt + number);
    }
  };
  const double firstResult = secondsOf([&] {
    program = session.build(source);
    use(0, 1);
  });
  return {salt, firstResult, firstResult + secondsOf([&] { use(1, used); })};
}

// The latest cold build of each size, which the rows share: the largest is slow on some drivers.
class ColdBuilds {
 public:
  const BuildTimes& fresh(const Session& session, int kernels) {
    const int used = kernels == kManyKernels ? countFor(session, kernels) : 1;
    return latest_[kernels] =
               buildAndRun(session, countFor(session, kernels), used, std::random_device()());
  }

  const BuildTimes& any(const Session& session, int kernels) {
    return latest_.contains(kernels) ? latest_[kernels] : fresh(session, kernels);
  }

  double rebuild(const Session& session, int kernels) {
    return buildAndRun(session, countFor(session, kernels), 1, any(session, kernels).salt)
        .firstResult;
  }

 private:
  static int countFor(const Session& session, int kernels) {
    return session.size(std::min(kernels, 3), kernels);
  }

  std::map<int, BuildTimes> latest_;
};

}  // namespace

void addBuildRows(Rows& rows) {
  const auto builds = std::make_shared<ColdBuilds>();
  const auto add = [&](const char* name, double target, int samples, const auto& figure) {
    rows.push_back({"build", name, target, [=](const Session& session) {
                      return Trial{.sample = [=, &session] { return figure(session); },
                                   .samples = samples,
                                   .warmUpSamples = 0};
                    }});
  };
  const auto cold = [=](int kernels) {
    return [=](const Session& session) { return builds->fresh(session, kernels).firstResult; };
  };
  const auto warm = [=](int kernels) {
    return [=](const Session& session) { return builds->rebuild(session, kernels); };
  };
  add("cold-small-kernel", 2, 5, cold(1));
  add("warm-small-kernel", 1, 5, warm(1));
  add("cold-14-kernels-one-used", 3, 3, cold(14));
  add("warm-14-kernels-one-used", 1, 5, warm(14));
  add("cold-200-kernels-one-used", 20, 1, cold(kManyKernels));
  add("cold-200-kernels-all-used", 4, 1,
      [=](const Session& session) { return builds->any(session, kManyKernels).allResults; });
  add("warm-200-kernels-one-used", 1, 3, warm(kManyKernels));
}

}  // namespace cuttle::bench
