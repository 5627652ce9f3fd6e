#pragma once

#include <atomic>
#include <memory>
#include <mutex>

namespace cuttle {

// A value that its first user makes while the others wait. A failed attempt leaves it to the next.
template <typename T>
class Lazy {
 public:
  // `make` returns a std::unique_ptr<T>.
  template <typename Make>
  T& get(Make make) {
    if (T* value = ready()) return *value;
    const std::lock_guard lock(mutex_);
    if (!owner_) {
      owner_ = make();
      value_.store(owner_.get(), std::memory_order_release);
    }
    return *owner_;
  }

  [[nodiscard]] T* ready() const { return value_.load(std::memory_order_acquire); }

 private:
  std::atomic<T*> value_ = nullptr;
  std::mutex mutex_;
  std::unique_ptr<T> owner_;
};

}  // namespace cuttle
