// Creating buffers, and the calls that take any memory object.

#include "api/enqueue.h"
#include "api/external_memory.h"
#include "api/guard.h"
#include "api/info.h"
#include "api/memory_properties.h"
#include "api/vendor_extensions.h"
#include "core/buffer.h"

using namespace cuttle::icd;
using cuttle::Error;

namespace {

InfoValue deviceAddresses(MemoryObject& object) {
  const MemoryDescription& own = object.description();
  const auto& properties = own.parent ? own.parent->description().properties : own.properties;
  if (!object.isBuffer() ||
      !MemoryProperties(object.context(), properties.empty() ? nullptr : properties.data())
           .hasAddress) {
    throw Error(CL_INVALID_OPERATION,
                "The object is not a buffer created with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT.");
  }
  return infoList(static_cast<Buffer&>(object).publishAddresses());
}

InfoValue memoryInfo(MemoryObject& object, cl_mem_info key) {
  const MemoryDescription& description = object.description();
  const auto* buffer = dynamic_cast<const Buffer*>(&object);
  switch (key) {
    case CL_MEM_TYPE: return info<cl_mem_object_type>(description.type);
    case CL_MEM_FLAGS: return info<cl_mem_flags>(description.flags);
    case CL_MEM_SIZE: return info<size_t>(description.size);
    case CL_MEM_HOST_PTR: return info<void*>(description.hostPointer);
    case CL_MEM_MAP_COUNT: return info<cl_uint>(object.mapCount());
    case CL_MEM_REFERENCE_COUNT: return info<cl_uint>(object.referenceCount());
    case CL_MEM_CONTEXT: return info<cl_context>(object.context().handle());
    case CL_MEM_ASSOCIATED_MEMOBJECT:
      return info<cl_mem>(description.parent ? description.parent->handle() : nullptr);
    case CL_MEM_OFFSET: return info<size_t>(buffer != nullptr ? buffer->offsetInParent() : 0);
    case CL_MEM_USES_SVM_POINTER: return info<cl_bool>(buffer != nullptr && buffer->usesSvm());
    case CL_MEM_PROPERTIES: return infoList(description.properties);
    case CL_MEM_DEVICE_ADDRESS_EXT: return deviceAddresses(object);
    default: throwUnknownQuery("memory object", key);
  }
}

}  // namespace

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* hostPointer,
                      cl_int* status) {
  return guardResult(context, status, [&] {
    return toHandle(Buffer::create(unwrap<Context>(context), flags, size, hostPointer, {}));
  });
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties* properties,
                                    cl_mem_flags flags, size_t size, void* hostPointer,
                                    cl_int* status) {
  return guardResult(context, status, [&] {
    auto& owner = unwrap<Context>(context);
    MemoryProperties given(owner, properties);
    return toHandle(given.file ? importBuffer(owner, flags, size, hostPointer, given)
                               : Buffer::create(owner, flags, size, hostPointer, given.list));
  });
}

cl_mem clCreateBufferNV(cl_context context, cl_mem_flags flags, cl_bitfield vendorFlags,
                        size_t size, void* hostPointer, cl_int* status) {
  return guardResult(context, status, [&] {
    auto& owner = unwrap<Context>(context);
    if ((vendorFlags & ~(kMemoryLocationHostNv | kMemoryPinnedNv)) != 0) {
      throw Error(CL_INVALID_VALUE, "The NVIDIA memory flags {:#x} are unknown.", vendorFlags);
    }
    // Every mapping is pinned, so only the location changes anything.
    const bool onHost = (vendorFlags & kMemoryLocationHostNv) != 0;
    return toHandle(
        Buffer::create(owner, flags, size, hostPointer, {},
                       onHost ? cuttle::MemoryKind::Pinned : cuttle::MemoryKind::Device));
  });
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
                         const void* details, cl_int* status) {
  return guardResult(buffer, status, [&] {
    Buffer& parent = unwrapBuffer(buffer);
    if (type != CL_BUFFER_CREATE_TYPE_REGION) {
      throw Error(CL_INVALID_VALUE, "{:#x} is not a kind of sub-buffer.", type);
    }
    const auto* region = static_cast<const cl_buffer_region*>(notNull(details, "region"));
    return toHandle(parent.createSubBuffer(flags, {region->origin, region->size}));
  });
}

cl_int clRetainMemObject(cl_mem object) { return retainHandle<MemoryObject>(object); }

cl_int clReleaseMemObject(cl_mem object) { return releaseHandle<MemoryObject>(object); }

cl_int clGetMemObjectInfo(cl_mem object, cl_mem_info key, size_t capacity, void* out,
                          size_t* sizeOut) {
  return guard(object, [&] {
    memoryInfo(unwrap<MemoryObject>(object), key).copyTo(out, capacity, sizeOut);
  });
}

cl_int clSetMemObjectDestructorCallback(cl_mem object, void(CL_CALLBACK* callback)(cl_mem, void*),
                                        void* userData) {
  return guard(object, [&] {
    auto& callbacks = unwrap<MemoryObject>(object).destructorCallbacks;
    notNull(callback, "callback");
    callbacks.add([=] { callback(object, userData); });
  });
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem object, void* pointer,
                               cl_uint waitCount, const cl_event* waits, cl_event* event) {
  return guard(queue, [&] {
    auto& target = unwrap<Queue>(queue);
    auto& mapped = unwrap<MemoryObject>(object);
    requireSameContext(target, mapped);
    const Mapping mapping = mapped.takeMapping(pointer);
    try {
      Work work{.keepAlive = mapping.staging};
      if (mapping.isWritten) {
        work.command = mapped.writeBack(mapping, target.device());
        work.uses.push_back({&mapped, Access::Write});
      } else if (mapping.staging) {
        // It moves nothing, but keeps the memory from reuse: earlier commands may have its pointer.
        work.command = cuttle::Prefetch{{mapping.staging.get(), 0, 0}};
      }
      enqueue(target, CL_COMMAND_UNMAP_MEM_OBJECT, work, {waitCount, waits, event});
    } catch (...) {
      mapped.addMapping(mapping);
      throw;
    }
  });
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem* objects,
                                  cl_mem_migration_flags flags, cl_uint waitCount,
                                  const cl_event* waits, cl_event* event) {
  return guard(queue, [&] {
    auto& target = unwrap<Queue>(queue);
    checkFilledList(count, objects, "list of memory objects");
    checkMigrationFlags(flags);
    Work work;
    for (cl_mem handle : std::span(objects, count)) {
      auto& object = unwrap<MemoryObject>(handle);
      requireSameContext(target, object);
      // Nothing is gained by moving bytes to the host, or by moving bytes that do not matter.
      if (flags == 0) work.uses.push_back({&object, Access::Read});
    }
    enqueue(target, CL_COMMAND_MIGRATE_MEM_OBJECTS, work, {waitCount, waits, event});
  });
}
