#pragma once

// What CUTTLE_PROFILE and CUTTLE_TRACE record.

#include <cuttle/host.h>
#include <cuttle/kernel_code.h>
#include <cuttle/stream.h>

#include <cstdint>
#include <memory>

namespace cuttle::trace {

inline bool isOn() {
  static const bool on = settingIsOn("CUTTLE_PROFILE") || !setting("CUTTLE_TRACE").empty();
  return on;
}

// Records the scope of an OpenCL call.
class HostCall {
 public:
  explicit HostCall(const char* function) : function_(function), start_(isOn() ? now() : 0) {}
  ~HostCall() {
    if (start_ != 0) record();
  }
  HostCall(const HostCall&) = delete;
  HostCall& operator=(const HostCall&) = delete;

 private:
  static std::uint64_t now() noexcept;
  void record() const noexcept;

  const char* function_;
  std::uint64_t start_;
};

// In a few words; none for generic code.
std::string describe(const Specialization& variant);

// Stream::submit, with the command's time on the device recorded. A name replaces the usual one.
Sequence submit(const std::shared_ptr<Stream>& stream, const Command& command, Interest interest,
                const char* name = nullptr);

}  // namespace cuttle::trace
