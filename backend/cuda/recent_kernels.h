#pragma once

#include <cuttle/stream.h>

#include <array>
#include <atomic>
#include <set>
#include <string>
#include <string_view>

namespace cuttle {

// A copy of a kernel's name that lasts for the rest of the process, one for each name.
const char* lastingName(const std::string& name);

using Suspects = std::set<std::string_view>;
// One line with the cause and the kernels.
std::string explainFault(std::string_view cause, const Suspects& suspects);

// The last kernels that a stream launched, for the report of a fault.
class RecentKernels {
 public:
  // From one thread at a time, with a lastingName.
  void note(Sequence sequence, const char* name) {
    if (entries_[newest_].name.load(std::memory_order_relaxed) != name) {
      newest_ = (newest_ + 1) % entries_.size();
      entries_[newest_].name.store(name, std::memory_order_release);
    }
    entries_[newest_].sequence.store(sequence, std::memory_order_relaxed);
  }

  // Adds the kernels after `completed`.
  void addSuspects(Sequence completed, Suspects& suspects) const;

 private:
  struct Entry {
    std::atomic<Sequence> sequence = 0;
    std::atomic<const char*> name = nullptr;
  };

  std::array<Entry, 8> entries_;
  std::size_t newest_ = 0;
};

}  // namespace cuttle
