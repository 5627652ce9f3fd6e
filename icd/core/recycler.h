#pragma once

#include <cstddef>
#include <mutex>
#include <new>
#include <utility>

namespace cuttle::icd {

// An allocator of single objects that keeps freed blocks, so that steady enqueueing never reaches
// the heap.
template <typename T>
class Recycler {
 public:
  using value_type = T;

  Recycler() = default;
  template <typename Other>
  Recycler(const Recycler<Other>& /*other*/) {}
  bool operator==(const Recycler&) const = default;

  T* allocate(std::size_t /*one*/) {
    {
      const std::lock_guard lock(mutex);
      if (spare != nullptr) {
        --spareCount;
        return reinterpret_cast<T*>(std::exchange(spare, spare->next));
      }
    }
    return static_cast<T*>(::operator new(sizeof(T)));
  }

  void deallocate(T* block, std::size_t /*one*/) {
    {
      const std::lock_guard lock(mutex);
      if (spareCount < kMostSpare) {
        ++spareCount;
        spare = ::new (static_cast<void*>(block)) Spare{spare};
        return;
      }
    }
    ::operator delete(block);
  }

 private:
  struct Spare {
    Spare* next;
  };
  static constexpr std::size_t kMostSpare = 16384;

  static constinit inline std::mutex mutex;
  static constinit inline Spare* spare = nullptr;
  static constinit inline std::size_t spareCount = 0;
};

}  // namespace cuttle::icd
