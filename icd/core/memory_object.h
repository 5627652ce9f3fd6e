#pragma once

#include "core/storage.h"

namespace cuttle::icd {

inline constexpr cl_mem_flags kKernelAccessFlags =
    CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
inline constexpr cl_mem_flags kKernelsOnlyReadFlags = CL_MEM_READ_ONLY | CL_MEM_IMMUTABLE_EXT;
inline constexpr cl_mem_flags kHostAccessFlags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
inline constexpr cl_mem_flags kHostPointerFlags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

class MemoryObject;

// Throw CL_INVALID_VALUE for unknown or contradictory flags, and CL_INVALID_HOST_PTR.
void checkMemoryFlags(cl_mem_flags flags);
void checkHostPointer(cl_mem_flags flags, const void* hostPointer);
// For an object over another API's memory, which can have no host pointer.
void checkBorrowingFlags(cl_mem_flags flags, const void* hostPointer = nullptr);
void checkMapFlags(cl_map_flags flags);
void checkMigrationFlags(cl_mem_migration_flags flags);
// The flags of a sub-buffer, or of an image over a buffer. Throws CL_INVALID_VALUE if they allow
// more than the parent's.
cl_mem_flags inheritFlags(cl_mem_flags flags, const MemoryObject& parent);

// A region that the host has mapped. The origin and extent are in the units of its object.
struct Mapping {
  void* pointer = nullptr;
  bool isWritten = false;
  Size3 origin{};
  Size3 extent{};
  std::size_t rowPitch = 0;
  std::size_t slicePitch = 0;
  std::shared_ptr<Memory> staging;  // Null if the pointer is into the application's own memory.
};

// What an object was made from, in OpenGL's terms.
struct GlOrigin {
  cl_gl_object_type type = 0;  // 0 if it was not.
  cl_GLuint name = 0;
  cl_GLenum target = 0;  // Of a texture only.
  cl_GLint level = 0;
};

struct MemoryDescription {
  cl_mem_object_type type = CL_MEM_OBJECT_BUFFER;
  cl_mem_flags flags = 0;
  std::size_t size = 0;
  void* hostPointer = nullptr;                // With CL_MEM_USE_HOST_PTR only.
  std::vector<cl_mem_properties> properties;  // As given, with the closing zero.
  Ref<MemoryObject> parent;
  std::shared_ptr<Storage> storage;
  ByteRange range;  // Its part of the storage.
};

// A buffer or an image.
class MemoryObject : public Counted<MemoryObject, cl_mem, ObjectType::Memory> {
 public:
  virtual ~MemoryObject() = default;
  // Deletes it, after the commands that use it if the application has asked to be told.
  void destroy();

  [[nodiscard]] const MemoryDescription& description() const { return description_; }
  [[nodiscard]] bool isBuffer() const { return description_.type == CL_MEM_OBJECT_BUFFER; }
  [[nodiscard]] cl_mem_flags flags() const { return description_.flags; }
  [[nodiscard]] bool isImmutable() const { return (flags() & CL_MEM_IMMUTABLE_EXT) != 0; }
  [[nodiscard]] std::size_t size() const { return description_.size; }
  [[nodiscard]] Storage& storage() const { return *description_.storage; }
  // Expires with the object, for kernels, which must not keep their arguments alive.
  [[nodiscard]] std::weak_ptr<const void> lifetime() const { return lifetime_; }

  // These throw CL_INVALID_OPERATION if the flags forbid it.
  void requireMutable() const;
  void requireHostRead() const;
  void requireHostWrite() const;
  // Also throws CL_INVALID_VALUE for bad flags.
  void requireMappable(cl_map_flags flags) const;

  void addMapping(Mapping mapping);
  // Throws CL_INVALID_VALUE if the pointer is not mapped.
  Mapping takeMapping(const void* pointer);
  [[nodiscard]] cl_uint mapCount() const;
  // The command that ends a mapping whose isWritten is set.
  virtual Command writeBack(const Mapping& mapping, Device& device) = 0;

  DestructorCallbacks destructorCallbacks;
  GlOrigin glOrigin;

 protected:
  MemoryObject(Context& context, MemoryDescription description);

 private:
  Ref<Context> context_;
  MemoryDescription description_;
  std::shared_ptr<const void> lifetime_ = std::make_shared<char>();
  mutable std::mutex mutex_;
  std::multimap<const void*, Mapping> mappings_;
};

}  // namespace cuttle::icd
