#include "core/svm.h"

namespace cuttle::icd {

void* SvmAllocations::add(std::shared_ptr<Memory> memory, std::size_t bytes) {
  const std::uintptr_t address = memory->address();
  const std::lock_guard lock(mutex_);
  byAddress_[address] = {std::move(memory), bytes};
  return reinterpret_cast<void*>(address);
}

bool SvmAllocations::remove(const void* pointer) {
  std::unique_lock lock(mutex_);
  const auto node = byAddress_.extract(reinterpret_cast<std::uintptr_t>(pointer));
  lock.unlock();  // Freeing may wait for the device.
  return !node.empty();
}

SvmLocation SvmAllocations::find(const void* pointer) const {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  const std::lock_guard lock(mutex_);
  const auto below = byAddress_.lower_bound(address);
  if (below == byAddress_.end() || address - below->first >= below->second.bytes) return {};
  return {below->second.memory, address - below->first, below->second.bytes};
}

}  // namespace cuttle::icd
