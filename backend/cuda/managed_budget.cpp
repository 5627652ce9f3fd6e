#include "managed_budget.h"

#include <limits>

#include "context.h"

namespace cuttle {

std::size_t ManagedBudget::unspent() const {
  return managedBytes_ == 0 ? std::numeric_limits<std::size_t>::max()
                            : room_ - deviceBytes_ - managedBytes_;
}

bool ManagedBudget::take(MemoryKind kind, std::size_t bytes) {
  if (kind == MemoryKind::Pinned) return true;
  const std::lock_guard lock(mutex_);
  if (bytes > unspent()) return false;
  if (kind == MemoryKind::Device) {
    deviceBytes_ += bytes;
    return true;
  }
  const std::size_t unused = context_.unusedMemory();
  if (bytes > unused) return false;
  if (managedBytes_ == 0) room_ = unused + deviceBytes_;
  managedBytes_ += bytes;
  return true;
}

void ManagedBudget::giveBack(MemoryKind kind, std::size_t bytes) {
  if (kind == MemoryKind::Pinned) return;
  const std::lock_guard lock(mutex_);
  (kind == MemoryKind::Device ? deviceBytes_ : managedBytes_) -= bytes;
}

std::size_t ManagedBudget::left() const {
  const std::lock_guard lock(mutex_);
  return std::min(unspent(), context_.unusedMemory());
}

}  // namespace cuttle
