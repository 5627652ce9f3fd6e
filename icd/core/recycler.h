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
        return std::exchange(spare, linkIn(spare));
      }
    }
    return static_cast<T*>(::operator new(sizeof(T)));
  }

  void deallocate(T* block, std::size_t /*one*/) {
    {
      const std::lock_guard lock(mutex);
      if (spareCount < kMostSpare) {
        ++spareCount;
        linkIn(block) = std::exchange(spare, block);
        return;
      }
    }
    ::operator delete(block);
  }

 private:
  // In the last word, so that a released handle's first words still say what it was.
  static T*& linkIn(T* block) { return reinterpret_cast<T**>(block + 1)[-1]; }

  static constexpr std::size_t kMostSpare = 16384;

  static constinit inline std::mutex mutex;
  static constinit inline T* spare = nullptr;
  static constinit inline std::size_t spareCount = 0;
};

}  // namespace cuttle::icd
