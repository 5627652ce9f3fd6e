#include "recent_kernels.h"

#include <format>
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
  if (suspects.empty()) return std::format("The device failed: {}.", cause);
  std::string names;
  for (const std::string_view name : suspects)
    names.append(names.empty() ? "" : " or ").append(name);
  return std::format("The device failed in kernel {}: {}. `cuttle run --check` finds bad accesses.",
                     names, cause);
}

}  // namespace cuttle
