#include "api/svm.h"

#include <bit>

#include "api/buffer_commands.h"
#include "api/enqueue.h"
#include "api/guard.h"

namespace cuttle::icd {
namespace {

// Empty if the pointer is to other memory. Throws if the range leaves its allocation.
SvmAllocations::Location locateSvm(const Context& context, const void* pointer, std::size_t size) {
  context.requireSvm();
  auto found = context.svm.find(addressOf(notNull(pointer, "SVM pointer")));
  if (found && size > found.allocationBytes - found.offset) {
    throw Error(CL_INVALID_VALUE, "{} bytes at offset {} pass the end of an SVM allocation of {}.",
                size, found.offset, found.allocationBytes);
  }
  return found;
}

Region regionAt(const SvmAllocations::Location& found, const void* pointer) {
  if (found) return MemoryRegion{found.owner.get(), found.offset};
  return HostRegion{const_cast<void*>(pointer)};
}

void* allocateSvm(Context& context, cl_svm_mem_flags flags, std::size_t size, cl_uint alignment) {
  context.requireSvm();
  const bool hasFineGrain = (context.svmCapabilities() & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0;
  const cl_svm_mem_flags known =
      kKernelAccessFlags | (hasFineGrain ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0);
  if ((flags & ~known) != 0 || std::popcount(flags & kKernelAccessFlags) > 1) {
    throw Error(CL_INVALID_VALUE, "The SVM flags {:#x} are unsupported or contradictory.", flags);
  }
  if (size == 0 || size > context.maxAllocationBytes()) {
    throw Error(CL_INVALID_VALUE, "An SVM allocation has 1 to {} bytes, not {}.",
                context.maxAllocationBytes(), size);
  }
  if (alignment > kBaseAlignmentBytes || std::popcount(alignment) > 1) {
    throw Error(CL_INVALID_VALUE, "The alignment is a power of two up to {}, not {}.",
                kBaseAlignmentBytes, alignment);
  }
  const auto memory = context.devices().front()->backend().allocate(size, MemoryKind::Shared);
  context.svm.add(memory->address(), size, memory);
  return reinterpret_cast<void*>(memory->address());
}

void freeSvm(Context& context, const void* pointer) {
  if (pointer != nullptr && !context.svm.remove(addressOf(pointer))) {
    throw Error(CL_INVALID_VALUE, "{} is not the start of an SVM allocation.", pointer);
  }
}

// Runs a task on the callback thread, in the queue's order. The event is the command's.
void enqueueHostTask(Queue& queue, cl_command_type type, Task task, const EventArguments& events) {
  const Ref<Event> reached = enqueueMarker(queue, type, checkedWaits(queue, events));
  const Ref<Event> done = makeRef<Event>(queue.context());
  reached->addCallback(CL_COMPLETE, [done, task = std::move(task)](cl_int status) {
    if (status == CL_COMPLETE) task();
    done->finish(status);
  });
  cl_event doneHandle = done->handle();
  enqueue(queue, type, {}, {1, &doneHandle, events.out});
}

}  // namespace

Work svmCopyWork(Queue& queue, void* to, const void* from, std::size_t size) {
  const auto source = locateSvm(queue.context(), from, size);
  const auto target = locateSvm(queue.context(), to, size);
  requireDisjoint(addressOf(from), addressOf(to), size);
  return {.command = linearCopy(regionAt(source, from), regionAt(target, to), size),
          .keepAlive = std::make_shared<std::array<std::shared_ptr<Memory>, 2>>(
              std::array{source.owner, target.owner})};
}

Work svmFillWork(Queue& queue, void* pointer, const void* pattern, std::size_t patternBytes,
                 std::size_t size) {
  const auto target = locateSvm(queue.context(), pointer, size);
  return {.command = checkedFill(regionAt(target, pointer), addressOf(pointer), size, pattern,
                                 patternBytes),
          .keepAlive = target.owner};
}

}  // namespace cuttle::icd

using namespace cuttle::icd;

void* clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  return guardResult(context, nullptr,
                     [&] { return allocateSvm(unwrap<Context>(context), flags, size, alignment); });
}

void clSVMFree(cl_context context, void* pointer) {
  guard(context, [&] { freeSvm(unwrap<Context>(context), pointer); });
}

cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint count, void** pointers,
                        void(CL_CALLBACK* callback)(cl_command_queue, cl_uint, void**, void*),
                        void* userData, cl_uint waitCount, const cl_event* waits, cl_event* event) {
  return guard(queue, [&] {
    auto& on = unwrap<Queue>(queue);
    on.context().requireSvm();
    checkList(count, pointers, "list of pointers");
    auto task = [=, context = on.context().handle(),
                 list = std::vector(pointers, pointers + count)]() mutable {
      if (callback != nullptr) {
        callback(queue, count, list.data(), userData);
      } else {
        for (void* pointer : list) clSVMFree(context, pointer);
      }
    };
    enqueueHostTask(on, CL_COMMAND_SVM_FREE, std::move(task), {waitCount, waits, event});
  });
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void* to, const void* from,
                          size_t size, cl_uint waitCount, const cl_event* waits, cl_event* event) {
  return guard(queue, [&] {
    auto& on = unwrap<Queue>(queue);
    enqueue(on, CL_COMMAND_SVM_MEMCPY, svmCopyWork(on, to, from, size), {waitCount, waits, event},
            blocking);
  });
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void* pointer, const void* pattern,
                           size_t patternBytes, size_t size, cl_uint waitCount,
                           const cl_event* waits, cl_event* event) {
  return guard(queue, [&] {
    auto& on = unwrap<Queue>(queue);
    enqueue(on, CL_COMMAND_SVM_MEMFILL, svmFillWork(on, pointer, pattern, patternBytes, size),
            {waitCount, waits, event});
  });
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* pointer,
                       size_t size, cl_uint waitCount, const cl_event* waits, cl_event* event) {
  return guard(queue, [&] {
    auto& on = unwrap<Queue>(queue);
    const auto found = locateSvm(on.context(), pointer, size);
    if (size == 0) throw cuttle::Error(CL_INVALID_VALUE, "The size to map is 0.");
    checkMapFlags(flags);
    // One bulk move is far faster than the page faults that it saves.
    Work work{.keepAlive = found.owner};
    if (found) work.command = cuttle::Prefetch{{found.owner.get(), found.offset, size}, true};
    enqueue(on, CL_COMMAND_SVM_MAP, work, {waitCount, waits, event}, blocking);
  });
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void* pointer, cl_uint waitCount,
                         const cl_event* waits, cl_event* event) {
  return guard(queue, [&] {
    auto& on = unwrap<Queue>(queue);
    const auto found = locateSvm(on.context(), pointer, 0);
    Work work{.keepAlive = found.owner};
    // The mapped size is not kept: a map from the start is taken to be of the whole.
    if (found && found.offset == 0) {
      work.command = cuttle::Prefetch{{found.owner.get(), 0, found.allocationBytes}};
    }
    enqueue(on, CL_COMMAND_SVM_UNMAP, work, {waitCount, waits, event});
  });
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint count, const void** pointers,
                              const size_t* sizes, cl_mem_migration_flags flags, cl_uint waitCount,
                              const cl_event* waits, cl_event* event) {
  return guard(queue, [&] {
    auto& on = unwrap<Queue>(queue);
    checkFilledList(count, pointers, "list of pointers");
    checkMigrationFlags(flags);
    std::vector<Work> works(count);
    std::vector<const Work*> list;
    for (cl_uint i = 0; i < count; ++i) {
      const size_t size = sizes != nullptr ? sizes[i] : 0;
      const auto found = locateSvm(on.context(), pointers[i], size);
      if (!found) throw cuttle::Error(CL_INVALID_VALUE, "{} is in no SVM allocation.", pointers[i]);
      const cuttle::MemorySpan span{found.owner.get(), size != 0 ? found.offset : 0,
                                    size != 0 ? size : found.allocationBytes};
      works[i] = {.command = cuttle::Prefetch{span, (flags & CL_MIGRATE_MEM_OBJECT_HOST) != 0},
                  .keepAlive = found.owner};
      list.push_back(&works[i]);
    }
    enqueueAll(on, CL_COMMAND_SVM_MIGRATE_MEM, list, {waitCount, waits, event});
  });
}
