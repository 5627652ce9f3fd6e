#include "timeline.h"

#include <cuttle/host.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <format>
#include <nlohmann/json.hpp>

namespace cuttle::trace {
namespace {

constexpr std::size_t kUnwrittenBytes = 1 << 20;
constexpr std::uint64_t kFirstQueueTrack = 1 << 22;  // Linux's thread ids are all below it.

std::string jsonString(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

// Each event starts with a comma. They take the place of the array's closing bracket.
bool appendEvents(int file, std::string events) {
  if (flock(file, LOCK_EX) != 0) return false;
  off_t place = lseek(file, 0, SEEK_END) - 1;
  if (place <= 1) {
    place = 0;
    events.front() = '[';
  } else if (char last = 0; pread(file, &last, 1, place) != 1 || last != ']') {
    errno = EEXIST;  // It is not a trace.
    return false;
  }
  events += ']';
  return pwrite(file, events.data(), events.size(), place) == std::ssize(events);
}

}  // namespace

Timeline::Timeline(std::string_view file) : file_(std::filesystem::absolute(file)) {}

void Timeline::add(const Span& span) {
  const std::uint64_t track = span.track + (span.onDevice ? kFirstQueueTrack : 0);
  const std::string start = std::format(",\n{{\"pid\":{},\"tid\":{}", getpid(), track);
  if (span.onDevice && namedTracks_.insert(track).second) {
    unwritten_ += std::format(R"({},"ph":"M","name":"thread_name","args":{{"name":"Queue {}"}}}})",
                              start, span.track);
  }
  unwritten_ +=
      std::format(R"({},"ph":"X","cat":"{}","name":{},"ts":{:.3f},"dur":{:.3f})", start,
                  span.category, jsonString(span.name), static_cast<double>(span.start) / 1e3,
                  static_cast<double>(span.end - span.start) / 1e3);
  if (!span.variant.empty()) {
    unwritten_ += std::format(R"(,"args":{{"variant":{}}})", jsonString(span.variant));
  } else if (span.bytes != 0) {
    unwritten_ += std::format(R"(,"args":{{"bytes":{}}})", span.bytes);
  }
  unwritten_ += '}';
  if (unwritten_.size() > kUnwrittenBytes) flush();
}

void Timeline::flush() {
  std::string events = std::exchange(unwritten_, {});
  if (file_.empty() || events.empty()) return;
  const int file = open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0 || !appendEvents(file, std::move(events))) {
    printLine(std::format("Cannot add to the trace {}: {}.", file_, std::strerror(errno)));
    file_.clear();
  }
  if (file >= 0) close(file);
}

}  // namespace cuttle::trace
