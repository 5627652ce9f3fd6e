#pragma once

#include <set>

#include "span.h"

namespace cuttle::trace {

// Writes spans in the Trace Event Format. Any number of processes may add to one file, which is a
// whole JSON array after every write.
class Timeline {
 public:
  explicit Timeline(std::string_view file);

  void add(const Span& span);
  void flush();

 private:
  std::string file_;  // Empty once a write has failed.
  std::string unwritten_;
  std::set<std::uint64_t> namedTracks_;
};

}  // namespace cuttle::trace
