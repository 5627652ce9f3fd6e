#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>

namespace cuttle::icd {

// Finds the allocation that holds an address. Owner is a pointer of some kind.
template <typename Owner>
class AddressMap {
 public:
  // Empty if the address is in no allocation.
  struct Location {
    Owner owner{};
    std::size_t offset = 0;
    std::size_t allocationBytes = 0;

    explicit operator bool() const { return owner != nullptr; }
  };

  void add(std::uint64_t start, std::size_t bytes, Owner owner) {
    const std::lock_guard lock(mutex_);
    byStart_[start] = {std::move(owner), 0, bytes};
  }

  // False if no allocation starts there.
  bool remove(std::uint64_t start) {
    std::unique_lock lock(mutex_);
    const auto node = byStart_.extract(start);
    lock.unlock();  // Freeing may wait for the device.
    return !node.empty();
  }

  [[nodiscard]] Location find(std::uint64_t address) const {
    const std::lock_guard lock(mutex_);
    const auto below = byStart_.lower_bound(address);
    if (below == byStart_.end()) return {};
    const auto& [start, whole] = *below;
    if (address - start >= whole.allocationBytes) return {};
    return {whole.owner, address - start, whole.allocationBytes};
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::uint64_t, Location, std::greater<>> byStart_;
};

inline std::uint64_t addressOf(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

}  // namespace cuttle::icd
