#pragma once

// What every entry point shares: one lock, refusals, handles and injected faults.

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <cstdint>
#include <format>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <source_location>
#include <stdexcept>
#include <string_view>

namespace cuttle::emulator {

class Refusal : public std::runtime_error {
 public:
  Refusal(CUresult code, const std::string& reason) : std::runtime_error(reason), code_(code) {}
  [[nodiscard]] CUresult code() const { return code_; }

 private:
  CUresult code_;
};

template <typename... Args>
void require(bool holds, CUresult code, std::format_string<Args...> reason, Args&&... args) {
  if (!holds) throw Refusal(code, std::format(reason, std::forward<Args>(args)...));
}

inline void requireValue(bool holds, const char* reason) {
  if (!holds) throw Refusal(CUDA_ERROR_INVALID_VALUE, reason);
}

template <typename T>
T& pointee(T* pointer) {
  requireValue(pointer != nullptr, "A pointer argument is null.");
  return *pointer;
}

// The one instance of a type. It is never destroyed, since work may be running at exit.
template <typename T>
T& global() {
  static T& instance = *new T;
  return instance;
}

// Guards all of the emulator's state. Entry points hold it; running work does not.
inline std::mutex& stateMutex() { return global<std::mutex>(); }

class Unlocked {
 public:
  Unlocked() { stateMutex().unlock(); }
  ~Unlocked() { stateMutex().lock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
};

// What a call needs before it does anything. Each includes those before it.
enum class Needs : std::uint8_t { Nothing, Driver, NoFault, Context };

CUresult guard(Needs needs, const std::function<void()>& body,
               const std::source_location& entryPoint = std::source_location::current()) noexcept;

// A kernel's fault fails every later call.
void raiseStickyFault(CUresult code, std::string_view message);
bool hasFaulted();
void requireNoFault();

// Counts the objects of one kind, for cuttleEmulatorReport.
void countLive(std::string_view kind, int change);
// Counts what is copied from one device's memory to another's, for the same report.
void countBytesBetweenDevices(std::size_t bytes);

std::uint64_t newHandle();

// The live objects of one kind. Handles are never reused, so a stale one is always caught.
template <typename T>
class Handles {
 public:
  template <typename Handle>
  static Handle add(std::shared_ptr<T> object) {
    const std::uint64_t handle = newHandle();
    all().emplace(handle, std::move(object));
    countLive(T::kKind, 1);
    if constexpr (std::is_pointer_v<Handle>) {
      return reinterpret_cast<Handle>(handle);
    } else {
      return handle;
    }
  }

  static std::shared_ptr<T> get(auto handle) {
    const auto found = all().find(number(handle));
    require(found != all().end(), CUDA_ERROR_INVALID_HANDLE, "{:#x} is not a live {}.",
            number(handle), T::kKind);
    return found->second;
  }

  static std::shared_ptr<T> remove(auto handle) {
    auto object = get(handle);
    all().erase(number(handle));
    countLive(T::kKind, -1);
    return object;
  }

  static auto& all() { return global<std::map<std::uint64_t, std::shared_ptr<T>>>(); }

 private:
  static std::uint64_t number(const void* handle) {
    return reinterpret_cast<std::uint64_t>(handle);
  }
  static std::uint64_t number(std::uint64_t handle) { return handle; }
};

}  // namespace cuttle::emulator
