#pragma once

// What every OpenCL handle points to, and how long it lives.

#include <CL/cl_icd.h>
#include <cuttle/error.h>

#include <atomic>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <cstdint>
#include <utility>

#include "core/fork.h"

namespace cuttle::icd {

class Context;

extern const cl_icd_dispatch kDispatchTable;

// Each value is the error for a handle that is not of the type.
enum class ObjectType : cl_int {
  Destroyed = 0,
  Platform = CL_INVALID_PLATFORM,
  Device = CL_INVALID_DEVICE,
  Context = CL_INVALID_CONTEXT,
  Queue = CL_INVALID_COMMAND_QUEUE,
  Memory = CL_INVALID_MEM_OBJECT,
  Sampler = CL_INVALID_SAMPLER,
  Program = CL_INVALID_PROGRAM,
  Kernel = CL_INVALID_KERNEL,
  Event = CL_INVALID_EVENT,
  CommandBuffer = CL_INVALID_COMMAND_BUFFER_KHR,
  MutableCommand = CL_INVALID_MUTABLE_COMMAND_KHR,
  Semaphore = CL_INVALID_SEMAPHORE_KHR,
};

// The loader reads the dispatch table from a handle's first word, so this has no virtual functions.
class Object {
 public:
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  // Null for a null handle, another driver's, or a small number given as a kernel's argument.
  static Object* behind(const void* handle) {
    constexpr std::intptr_t kLowestAddress = 1 << 20;
    if (reinterpret_cast<std::intptr_t>(handle) < kLowestAddress) return nullptr;
    auto* object = static_cast<Object*>(const_cast<void*>(handle));
    return object->dispatch_ == &kDispatchTable ? object : nullptr;
  }

  [[nodiscard]] ObjectType objectType() const { return type_; }
  // Platforms and devices have none.
  [[nodiscard]] bool hasContext() const { return context_ != nullptr; }
  [[nodiscard]] Context& context() const { return *context_; }

 protected:
  Object(ObjectType type, Context* context) : type_(type), context_(context) {}
  // Volatile, or the compiler drops the store that lets most uses after release be reported.
  ~Object() { const_cast<volatile ObjectType&>(type_) = ObjectType::Destroyed; }

 private:
  const cl_icd_dispatch* dispatch_ = &kDispatchTable;
  ObjectType type_;
  Context* context_;  // The derived class keeps it alive.
};

template <typename HandleType, ObjectType Type>
class Handled : public Object {
 public:
  using Handle = HandleType;
  static constexpr ObjectType kType = Type;

  [[nodiscard]] Handle handle() const {
    return reinterpret_cast<Handle>(const_cast<Object*>(static_cast<const Object*>(this)));
  }

 protected:
  explicit Handled(Context* context) : Object(Type, context) {}
};

[[noreturn]] void throwBadHandle(const void* handle, ObjectType expected, cl_int code);
[[noreturn]] void throwOverReleased(ObjectType type);

// Leaves a destroyed object's memory as it is until many more have gone. The loader reads a handle
// before Cuttle can check it, and programs do release one twice.
void freeLater(void* block) noexcept;

// The application's references are counted apart from the driver's own, so that one release too
// many is an error and cannot free an object that the driver still uses.
template <typename Derived, typename HandleType, ObjectType Type>
class Counted : public Handled<HandleType, Type> {
 public:
  static void* operator new(std::size_t size) { return ::operator new(size); }
  static void operator delete(void* block) { freeLater(block); }

  [[nodiscard]] cl_uint referenceCount() const { return counts_.load() / kApplication; }
  void retain() { counts_.fetch_add(kApplication, std::memory_order_relaxed); }
  void release() {
    if (counts_.load(std::memory_order_relaxed) < kApplication) throwOverReleased(Type);
    drop(kApplication);
  }
  // Turns one of the driver's references into one of the application's.
  void handOver() { counts_.fetch_add(kApplication - 1, std::memory_order_relaxed); }

  friend void intrusive_ptr_add_ref(Counted* object) {
    object->counts_.fetch_add(1, std::memory_order_relaxed);
  }
  friend void intrusive_ptr_release(Counted* object) { object->drop(1); }

 private:
  friend Derived;
  explicit Counted(Context* context) : Handled<HandleType, Type>(context) {}

  static constexpr std::uint64_t kApplication = std::uint64_t{1} << 32;

  void drop(std::uint64_t unit) {
    if (counts_.fetch_sub(unit, std::memory_order_acq_rel) != unit) return;
    // A class with a destroy() may put off its deletion.
    auto* object = static_cast<Derived*>(this);
    if constexpr (requires { object->destroy(); }) {
      object->destroy();
    } else {
      delete object;
    }
  }

  std::atomic<std::uint64_t> counts_ = 1;
};

// One of the driver's own references.
template <typename T>
using Ref = boost::intrusive_ptr<T>;

template <typename T, typename... Args>
Ref<T> makeRef(Args&&... args) {
  return Ref<T>(new T(std::forward<Args>(args)...), false);
}

// Gives the reference to the application.
template <typename T>
typename T::Handle toHandle(Ref<T> object) {
  object->handOver();
  return object.detach()->handle();
}

// Null unless the handle is a T. Every kind of cl_mem is a MemoryObject: see unwrapBuffer.
template <typename T>
T* tryUnwrap(typename T::Handle handle) {
  Object* object = Object::behind(handle);
  return object != nullptr && object->objectType() == T::kType ? static_cast<T*>(object) : nullptr;
}

template <typename T>
T& unwrap(typename T::Handle handle, cl_int code = static_cast<cl_int>(T::kType)) {
  T* object = tryUnwrap<T>(handle);
  if (object == nullptr) throwBadHandle(handle, T::kType, code);
  if (isForkedChild && object->hasContext()) throwForkedChild();
  return *object;
}

// Throws CL_INVALID_CONTEXT.
[[noreturn]] void throwOtherContext(const Object& first, const Object& second);

inline void requireSameContext(const Object& first, const Object& second) {
  if (&first.context() != &second.context()) throwOtherContext(first, second);
}

}  // namespace cuttle::icd
