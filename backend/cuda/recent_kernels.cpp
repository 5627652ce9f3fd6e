#include "recent_kernels.h"

#include <fmt/ranges.h>

#include <mutex>

namespace cuttle {

const char* lastingName(const std::string& name) {
  static auto& mutex = *new std::mutex;
  static auto& names = *new std::set<std::string>;
  const std::lock_guard lock(mutex);
  return names.insert(name).first->c_str();
}

void RecentKernels::addSuspects(Sequence completed, Suspects& suspects) const {
  for (const Entry& entry : entries_) {
    const char* name = entry.name;
    if (name != nullptr && entry.sequence > completed) suspects.insert(name);
  }
}

std::string explainFault(std::string_view cause, const Suspects& suspects) {
  if (suspects.empty()) return fmt::format("The device failed: {}.", cause);
  return fmt::format("The device failed in kernel {}: {}. `cuttle run --check` finds bad accesses.",
                     fmt::join(suspects, " or "), cause);
}

}  // namespace cuttle
