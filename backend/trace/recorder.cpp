#include <cuttle/device.h>
#include <cuttle/trace.h>
#include <unistd.h>

#include <chrono>
#include <deque>
#include <mutex>
#include <optional>
#include <print>

#include "profile.h"
#include "timeline.h"

namespace cuttle::trace {
namespace {

std::uint64_t bytesIn(const Size3& extent) { return extent[0] * extent[1] * extent[2]; }

const char* copyName(const Copy& copy) {
  if (std::holds_alternative<HostRegion>(copy.to)) return "read";
  return std::holds_alternative<HostRegion>(copy.from) ? "write" : "copy";
}

std::optional<Span> spanFor(const Command& command) {
  if (const auto* launch = std::get_if<Launch>(&command)) {
    return Span{"kernel", launch->kernel->name(), "generic"};
  }
  if (const auto* copy = std::get_if<Copy>(&command)) {
    return Span{"transfer", copyName(*copy), "", bytesIn(copy->extent)};
  }
  if (const auto* fill = std::get_if<Fill>(&command)) {
    return Span{"transfer", "fill", "", bytesIn(fill->extent)};
  }
  return std::nullopt;
}

class Recorder {
 public:
  // Null in a forked child, whose copy may be locked and repeats its parent's records.
  static Recorder* instance() {
    static Recorder& recorder = *new Recorder;
    return getpid() == recorder.process_ ? &recorder : nullptr;
  }

  void add(const Span& span) {
    const std::lock_guard lock(mutex_);
    store(span);
  }

  void expect(const Milestone& command, std::shared_ptr<Timing> timing, Span span) {
    // Exit handlers run last to first, and this one needs CUDA, which has started by now.
    std::call_once(hasSeenDevice_, finishAtExit);
    const std::lock_guard lock(mutex_);
    auto [known, isNew] = queueNumbers_.try_emplace(command.stream, queues_ + 1);
    queues_ += isNew;
    span.onDevice = true;
    span.track = known->second;
    running_[command.stream].push_back({command.sequence, std::move(timing), std::move(span)});
    if (isNew)
      std::erase_if(queueNumbers_, [](const auto& queue) { return queue.first.expired(); });
    collect();
  }

 private:
  struct Running {
    Sequence sequence;
    std::shared_ptr<Timing> timing;
    Span span;
  };

  Recorder() {
    if (settingIsOn("CUTTLE_PROFILE")) profile_.emplace();
    if (const auto file = setting("CUTTLE_TRACE"); !file.empty()) timeline_.emplace(file);
    finishAtExit();
  }

  static void finishAtExit() {
    std::atexit([] {
      if (Recorder* recorder = instance()) recorder->finish();
    });
  }

  void store(const Span& span) {
    if (profile_) profile_->add(span);
    if (timeline_) timeline_->add(span);
  }

  void collect() {
    for (auto& [stream, commands] : running_) {
      for (; !commands.empty(); commands.pop_front()) {
        auto& [sequence, timing, span] = commands.front();
        const cl_int status = stream->status(sequence);
        if (status > CL_COMPLETE) break;
        if (status < CL_COMPLETE) continue;
        span.start = timing->start;
        span.end = std::max(timing->start, timing->end);
        store(span);
      }
    }
    std::erase_if(running_, [](const auto& queue) { return queue.second.empty(); });
  }

  // Work that is still running is left out.
  void finish() noexcept try {
    const std::lock_guard lock(mutex_);
    if (!profile_ && !timeline_) return;
    collect();
    if (timeline_) timeline_->flush();
    if (profile_) {
      std::print(stderr, "cuttle: Profile of process {}\n{}", process_, profile_->table());
    }
    profile_.reset();
    timeline_.reset();
  } catch (const std::exception& error) {
    printLine(error.what());
  }

  const pid_t process_ = getpid();
  std::once_flag hasSeenDevice_;
  std::mutex mutex_;
  std::optional<Profile> profile_;
  std::optional<Timeline> timeline_;
  std::map<std::shared_ptr<Stream>, std::deque<Running>> running_;
  std::map<std::weak_ptr<Stream>, std::uint64_t, std::owner_less<>> queueNumbers_;
  std::uint64_t queues_ = 0;
};

}  // namespace

std::uint64_t HostCall::now() noexcept {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void HostCall::record() const noexcept try {
  const std::string_view name = function_;
  const bool builds =
      name == "clBuildProgram" || name == "clCompileProgram" || name == "clLinkProgram";
  const Span span{.category = builds ? "build" : "call",
                  .name = function_,
                  .start = start_,
                  .end = now(),
                  .track = static_cast<std::uint64_t>(gettid())};
  if (Recorder* recorder = Recorder::instance()) recorder->add(span);
} catch (const std::exception& error) {
  log(error.what());
}

Sequence submit(const std::shared_ptr<Stream>& stream, const Command& command, Interest interest,
                const char* name) {
  std::optional<Span> span = spanFor(command);
  Recorder* recorder = Recorder::instance();
  if (!span || recorder == nullptr) return stream->submit(command, interest);
  if (name != nullptr) span->name = name;
  if (!interest.timing) interest.timing = std::make_shared<Timing>();
  interest.observed = true;
  const Sequence sequence = stream->submit(command, interest);
  if (!interest.timing->variant.empty()) span->variant = interest.timing->variant;
  recorder->expect({stream, sequence}, interest.timing, std::move(*span));
  return sequence;
}

}  // namespace cuttle::trace
