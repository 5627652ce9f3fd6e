#include "harness/job.h"

#include <algorithm>

namespace cuttle::bench {
namespace {

constexpr double kSampleSeconds = 1.5e-3;  // Long enough to hide the wait that ends a sample.
constexpr double kLargeWarmUpSeconds = 0.13;
constexpr double kSmallWarmUpSeconds = 0.03;
constexpr double kKernelTarget = 0.97;
constexpr double kFeatureTarget = 0.95;

Row rowOf(const std::string& group, const std::string& file, const JobRow& entry, Scale scale,
          double target, double warmUpSeconds) {
  std::string name = entry.kernel + (scale == Scale::Small ? "_small" : "");
  std::ranges::replace(name, '_', '-');
  return {group, name, target, [=](Session& session) {
            const auto job = std::make_shared<Job>(session, session.size(Scale::Quick, scale), file,
                                                   entry.kernel);
            entry.describe(*job);
            Trial trial = job->start();
            trial.warmUpSeconds = warmUpSeconds;
            return trial;
          }};
}

}  // namespace

Job::Job(Session& session, Scale scale, std::string file, std::string kernel)
    : session_(session), scale_(scale), file_(std::move(file)), kernel_(std::move(kernel)) {}

int Job::size(int quick, int small, int large) const {
  if (scale_ == Scale::Quick) return quick;
  return scale_ == Scale::Small ? small : large;
}

Buffer Job::hold(Buffer memory, std::size_t bytes) {
  heldBytes_ += bytes;
  return held_.emplace_back(std::move(memory));
}

Buffer Job::allocate(std::size_t bytes) {
  return hold(session_.createBuffer(roundUp(bytes, 4)), bytes);
}

Buffer Job::noiseBuffer(std::size_t bytes, const char* kind, std::size_t items,
                        std::uint32_t seed) {
  Buffer buffer = allocate(bytes);
  const Kernel kernel = session_.kernel("noise", kind);
  setArguments(kernel, buffer, seed, static_cast<cl_uint>(items));
  const Range global(1, roundUp(items, 256));
  onReset([=, this] { enqueue(session_.queue(), kernel, global, {256}); });
  return buffer;
}

Buffer Job::filledBuffer(std::size_t bytes, cl_uint word) {
  Buffer buffer = allocate(bytes);
  onReset([=, this] { fill(session_.queue(), buffer, word, roundUp(bytes, 4)); });
  return buffer;
}

Buffer Job::uploadedBuffer(const void* data, std::size_t bytes) {
  Buffer buffer = allocate(bytes);
  write(session_.queue(), buffer, data, bytes);
  return buffer;
}

Kernel Job::kernelOver(const Range& global, const Range& local) {
  Kernel kernel = session_.kernel(file_, kernel_, options_);
  work_ = [=, this] { enqueue(session_.queue(), kernel, global, local); };
  return kernel;
}

void Job::command(std::size_t movedBytes, const std::function<void(cl_command_queue)>& work) {
  work_ = [=, this] { work(session_.queue().get()); };
  movedBytes_ = movedBytes;
}

void Job::expectElements(const Buffer& buffer, std::size_t count,
                         std::function<double(std::size_t)> reference, double tolerance,
                         ElementReader reader) {
  const std::vector<std::size_t> indices = sampleIndices(count);
  std::vector<double> expected(indices.size());
  std::ranges::transform(indices, expected.begin(), std::move(reference));
  onCheck([=, this] {
    for (std::size_t sample = 0; sample < indices.size(); ++sample) {
      expectNear(reader(session_.queue(), buffer, indices[sample]), expected[sample], tolerance,
                 indices[sample]);
    }
  });
}

double Job::timeWork(int repeats) const {
  return secondsEach(session_.queue(), repeats, [&](int) { work_(); });
}

double Job::runChecked() {
  for (const auto& step : resets_) step();
  finish(session_.queue());
  const double seconds = timeWork(1);
  for (const auto& step : checks_) step();
  return seconds;
}

Trial Job::start() {
  const double first = runChecked();
  latestSeconds_ = timeWork(1);
  const auto sample = [job = shared_from_this()] {
    const double most = job->session_.size(1, 500);
    const double repeats = std::clamp(kSampleSeconds / job->latestSeconds_, 1.0, most);
    return job->latestSeconds_ = job->timeWork(static_cast<int>(repeats));
  };
  return {.sample = sample,
          .finalCheck = [job = shared_from_this()] { job->runChecked(); },
          .samples = 7,
          .movedBytes = movedBytes_,
          .deviceBytes = heldBytes_,
          .firstLaunch = first,
          .secondLaunch = latestSeconds_};
}

void addKernelRows(Rows& rows, const std::string& file, std::initializer_list<JobRow> jobs) {
  for (const JobRow& entry : jobs) {
    rows.push_back(rowOf("kernel", file, entry, Scale::Large, kKernelTarget, kLargeWarmUpSeconds));
    rows.push_back(rowOf("kernel", file, entry, Scale::Small, kKernelTarget, kSmallWarmUpSeconds));
  }
}

void addFeatureRows(Rows& rows, const std::string& group, const std::string& file,
                    std::initializer_list<JobRow> jobs) {
  for (const JobRow& entry : jobs) {
    rows.push_back(rowOf(group, file, entry, Scale::Large, kFeatureTarget, kSmallWarmUpSeconds));
  }
}

}  // namespace cuttle::bench
