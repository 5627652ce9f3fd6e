#pragma once

#include <cuttle/host.h>

#include <atomic>
#include <charconv>
#include <cstdint>

namespace cuttle {

inline constexpr std::uint64_t kMebibyte = std::uint64_t{1} << 20;

// An environment variable that counts mebibytes, in bytes.
inline std::uint64_t sizeSetting(const char* name, std::uint32_t mebibytes) {
  const std::string_view text = setting(name);
  std::uint32_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc() && end == text.end()) return value * kMebibyte;
  static std::atomic_flag warned;
  if (!text.empty() && !warned.test_and_set()) {
    printLine(std::string(name) + " is not a whole number of mebibytes and is ignored.");
  }
  return mebibytes * kMebibyte;
}

}  // namespace cuttle
