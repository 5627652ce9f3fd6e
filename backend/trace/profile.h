#pragma once

#include <map>
#include <utility>

#include "span.h"

namespace cuttle::trace {

// Adds up spans by kind.
class Profile {
 public:
  void add(const Span& span);
  [[nodiscard]] std::string table() const;

 private:
  struct Total {
    std::uint64_t count = 0;
    std::uint64_t nanoseconds = 0;
    std::uint64_t bytes = 0;
  };

  // By category, then by name and variant.
  std::map<std::string_view, std::map<std::pair<std::string, std::string>, Total>> totals_;
};

}  // namespace cuttle::trace
