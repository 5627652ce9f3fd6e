// cl_khr_external_memory, by opaque file descriptor.

#include "api/external_memory.h"

#include <cuttle/interop.h>

#include "api/enqueue.h"
#include "api/guard.h"

namespace cuttle::icd {
namespace {

class FileLoan final : public Loan {
 public:
  using Loan::Loan;
};

// The memory is always mapped. So all there is to do is to make its own device the only holder.
void handOverImported(cl_command_queue queue, cl_command_type type, cl_uint count,
                      const cl_mem* objects, const EventArguments& events) {
  auto& on = unwrap<Queue>(queue);
  checkList(count, objects, "list of memory objects");
  Work work;
  for (cl_mem handle : std::span(objects, count)) {
    auto& object = unwrap<MemoryObject>(handle);
    const auto* loan = dynamic_cast<FileLoan*>(object.storage().loan());
    if (loan == nullptr) throw Error(CL_INVALID_MEM_OBJECT, "The memory object was not imported.");
    if (&loan->home() != &on.device()) {
      throw Error(CL_INVALID_COMMAND_QUEUE, "The queue is of device {}, and the memory of {}.",
                  on.device().index(), loan->home().index());
    }
    requireSameContext(on, object);
    work.uses.push_back({&object, Access::Write, Use::kHandOver});
  }
  requireNoneFailed(checkedWaits(on, events));
  enqueue(on, type, work, events);
}

}  // namespace

Ref<Buffer> importBuffer(Context& context, cl_mem_flags flags, std::size_t size,
                         const void* hostPointer, const MemoryProperties& properties) {
  checkBorrowingFlags(flags, hostPointer);
  checkBufferSize(context, size);
  Device& device = *properties.importer;
  return Buffer::borrow(context, flags,
                        device.backend().interop().importMemory(*properties.file, size), {0, size},
                        std::make_shared<FileLoan>(device), properties.list);
}

ImageLender imageImporter(const MemoryProperties& properties) {
  if (!properties.file) return nullptr;
  return [&device = *properties.importer, file = *properties.file](const ImageDescription& image) {
    return BorrowedImage{device.backend().interop().importImage(file, image),
                         std::make_shared<FileLoan>(device)};
  };
}

}  // namespace cuttle::icd

using namespace cuttle::icd;

cl_int clEnqueueAcquireExternalMemObjectsKHR(cl_command_queue queue, cl_uint count,
                                             const cl_mem* objects, cl_uint waitCount,
                                             const cl_event* waits, cl_event* event) {
  return guard(queue, [&] {
    handOverImported(queue, CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR, count, objects,
                     {waitCount, waits, event});
  });
}

cl_int clEnqueueReleaseExternalMemObjectsKHR(cl_command_queue queue, cl_uint count,
                                             const cl_mem* objects, cl_uint waitCount,
                                             const cl_event* waits, cl_event* event) {
  return guard(queue, [&] {
    handOverImported(queue, CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR, count, objects,
                     {waitCount, waits, event});
  });
}
