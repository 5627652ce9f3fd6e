#pragma once

#include <cuttle/device.h>

#include <map>
#include <mutex>

namespace cuttle::icd {

// A place in an allocation. Empty if the address is in none.
struct SvmLocation {
  std::shared_ptr<Memory> memory;
  std::size_t offset = 0;
  std::size_t allocationBytes = 0;

  explicit operator bool() const { return memory != nullptr; }
};

// A context's shared virtual memory, by address.
class SvmAllocations {
 public:
  void* add(std::shared_ptr<Memory> memory, std::size_t bytes);
  // False if `add` did not return this pointer.
  bool remove(const void* pointer);
  [[nodiscard]] SvmLocation find(const void* pointer) const;

 private:
  struct Allocation {
    std::shared_ptr<Memory> memory;
    std::size_t bytes = 0;
  };

  mutable std::mutex mutex_;
  std::map<std::uintptr_t, Allocation, std::greater<>> byAddress_;
};

}  // namespace cuttle::icd
