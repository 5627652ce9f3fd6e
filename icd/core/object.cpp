#include "core/object.h"

#include <array>

namespace cuttle::icd {
namespace {

const char* nameOf(ObjectType type) {
  switch (type) {
    case ObjectType::Platform: return "platform";
    case ObjectType::Device: return "device";
    case ObjectType::Context: return "context";
    case ObjectType::Queue: return "command queue";
    case ObjectType::Memory: return "memory object";
    case ObjectType::Sampler: return "sampler";
    case ObjectType::Program: return "program";
    case ObjectType::Kernel: return "kernel";
    case ObjectType::Event: return "event";
    case ObjectType::CommandBuffer: return "command buffer";
    case ObjectType::MutableCommand: return "mutable command";
    case ObjectType::Semaphore: return "semaphore";
    default: return "released object";
  }
}

}  // namespace

void freeLater(void* block) noexcept {
  static constinit std::array<std::atomic<void*>, 256> held{};
  static constinit std::atomic<std::size_t> turn = 0;
  ::operator delete(held[turn++ % held.size()].exchange(block));
}

void throwBadHandle(const void* handle, ObjectType expected, cl_int code) {
  if (handle == nullptr) throw Error(code, "The {} is null.", nameOf(expected));
  const Object* object = Object::behind(handle);
  if (object == nullptr || object->objectType() == ObjectType::Destroyed) {
    throw Error(code, "The {} {} was released, or is not Cuttle's.", nameOf(expected), handle);
  }
  throw Error(code, "The {} {} is really of type {}.", nameOf(expected), handle,
              nameOf(object->objectType()));
}

void throwOverReleased(ObjectType type) {
  throw Error(static_cast<cl_int>(type), "The {} is released more often than it was retained.",
              nameOf(type));
}

void throwOtherContext(const Object& first, const Object& second) {
  throw Error(CL_INVALID_CONTEXT, "The {} and the {} belong to different contexts.",
              nameOf(first.objectType()), nameOf(second.objectType()));
}

}  // namespace cuttle::icd
