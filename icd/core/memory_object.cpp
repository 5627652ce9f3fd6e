#include "core/memory_object.h"

#include <bit>

namespace cuttle::icd {

void checkMemoryFlags(cl_mem_flags flags) {
  const cl_mem_flags unknown =
      flags & ~(kKernelAccessFlags | kHostAccessFlags | kHostPointerFlags | CL_MEM_IMMUTABLE_EXT);
  if (unknown != 0) throw Error(CL_INVALID_VALUE, "The memory flags {:#x} are unknown.", unknown);
  const cl_mem_flags pointer = flags & kHostPointerFlags;
  const bool writes =
      (flags & (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_HOST_WRITE_ONLY)) != 0;
  if (std::popcount(flags & kKernelAccessFlags) > 1 ||
      std::popcount(flags & kHostAccessFlags) > 1 ||
      (writes && (flags & CL_MEM_IMMUTABLE_EXT) != 0) ||
      ((pointer & CL_MEM_USE_HOST_PTR) != 0 && pointer != CL_MEM_USE_HOST_PTR)) {
    throw Error(CL_INVALID_VALUE, "The memory flags {:#x} contradict each other.", flags);
  }
}

void checkHostPointer(cl_mem_flags flags, const void* hostPointer) {
  const bool needed = (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0;
  if (!needed && (flags & CL_MEM_IMMUTABLE_EXT) != 0) {
    throw Error(CL_INVALID_VALUE, "An immutable object needs its contents from a host pointer.");
  }
  if (needed == (hostPointer != nullptr)) return;
  throw Error(CL_INVALID_HOST_PTR, "The host pointer is {}, but flags {:#x} {}.", hostPointer,
              flags,
              needed ? "need one" : "have neither CL_MEM_USE_HOST_PTR nor CL_MEM_COPY_HOST_PTR");
}

void checkBorrowingFlags(cl_mem_flags flags, const void* hostPointer) {
  checkMemoryFlags(flags);
  if ((flags & kHostPointerFlags) != 0) {
    throw Error(CL_INVALID_VALUE, "Flags {:#x} name a host pointer; shared memory has none.",
                flags);
  }
  checkHostPointer(0, hostPointer);
}

cl_mem_flags inheritFlags(cl_mem_flags flags, const MemoryObject& parent) {
  flags |= parent.flags() & CL_MEM_IMMUTABLE_EXT;
  checkMemoryFlags(flags);
  const auto inherit = [&](cl_mem_flags group, cl_mem_flags allowsAll, cl_mem_flags allowsNothing) {
    const cl_mem_flags own = flags & group;
    const cl_mem_flags parents = parent.flags() & group;
    if (own == 0) return parents;
    if (own == parents || own == allowsNothing || parents == 0 || parents == allowsAll) return own;
    throw Error(CL_INVALID_VALUE, "Flags {:#x} allow an access that the buffer's {:#x} forbid.",
                flags, parent.flags());
  };
  if ((flags & kHostPointerFlags) != 0) {
    throw Error(CL_INVALID_VALUE, "Flags {:#x} name a host pointer; that comes from the buffer.",
                flags);
  }
  const cl_mem_flags access = (flags & CL_MEM_IMMUTABLE_EXT) != 0
                                  ? flags & kKernelsOnlyReadFlags
                                  : inherit(kKernelAccessFlags, CL_MEM_READ_WRITE, 0);
  return access | inherit(kHostAccessFlags, 0, CL_MEM_HOST_NO_ACCESS) |
         (parent.flags() & kHostPointerFlags);
}

MemoryObject::MemoryObject(Context& context, MemoryDescription description)
    : Counted(&context), context_(&context), description_(std::move(description)) {}

void MemoryObject::destroy() {
  lifetime_.reset();
  if (destructorCallbacks.empty()) {
    delete this;
    return;
  }
  // Its last holder runs the callbacks: this thread, unless commands are in flight.
  const std::shared_ptr<MemoryObject> dying(this, [](MemoryObject* object) {
    object->destructorCallbacks.runNewestFirst();
    delete object;
  });
  for (const Device* device : context().devices()) {
    for (const Milestone& user : storage().users(*device)) {
      if (user.stream->status(user.sequence) > CL_COMPLETE) keepUntil(user, dying);
    }
  }
}

void MemoryObject::requireMutable() const {
  if (isImmutable()) throw Error(CL_INVALID_OPERATION, "The object is immutable.");
}

void MemoryObject::requireHostRead() const {
  if ((flags() & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)) != 0) {
    throw Error(CL_INVALID_OPERATION, "The object's flags {:#x} forbid host reads.", flags());
  }
}

void MemoryObject::requireHostWrite() const {
  requireMutable();
  if ((flags() & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)) != 0) {
    throw Error(CL_INVALID_OPERATION, "The object's flags {:#x} forbid host writes.", flags());
  }
}

void checkMapFlags(cl_map_flags flags) {
  if (flags != CL_MAP_WRITE_INVALIDATE_REGION && (flags & ~(CL_MAP_READ | CL_MAP_WRITE)) != 0) {
    throw Error(CL_INVALID_VALUE, "The map flags {:#x} are unknown or contradictory.", flags);
  }
}

void checkMigrationFlags(cl_mem_migration_flags flags) {
  if ((flags & ~(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)) != 0) {
    throw Error(CL_INVALID_VALUE, "The migration flags {:#x} are unknown.", flags);
  }
}

void MemoryObject::requireMappable(cl_map_flags flags) const {
  checkMapFlags(flags);
  if ((flags & CL_MAP_READ) != 0) requireHostRead();
  if ((flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION)) != 0) requireHostWrite();
}

void MemoryObject::addMapping(Mapping mapping) {
  const void* pointer = mapping.pointer;
  const std::lock_guard lock(mutex_);
  mappings_.emplace(pointer, std::move(mapping));
}

Mapping MemoryObject::takeMapping(const void* pointer) {
  const std::lock_guard lock(mutex_);
  const auto oldest = mappings_.lower_bound(pointer);
  if (oldest == mappings_.end() || oldest->first != pointer) {
    throw Error(CL_INVALID_VALUE, "{} is not one of the object's {} mapped pointers.", pointer,
                mappings_.size());
  }
  return std::move(mappings_.extract(oldest).mapped());
}

cl_uint MemoryObject::mapCount() const {
  const std::lock_guard lock(mutex_);
  return mappings_.size();
}

}  // namespace cuttle::icd
