#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cuttle::trace {

// Something that took time, in nanoseconds of the steady clock.
struct Span {
  std::string_view category;  // "kernel", "transfer", "build" or "call".
  std::string name;
  std::string variant;      // Of a kernel.
  std::uint64_t bytes = 0;  // Of a transfer.
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  bool onDevice = false;
  std::uint64_t track = 0;  // A thread's id, or a queue's number.
};

}  // namespace cuttle::trace
