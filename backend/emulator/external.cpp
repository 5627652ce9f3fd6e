// External memory and semaphores. Here an opaque file descriptor is a memfd for memory, in which an
// image's rows are packed, and an eventfd for a semaphore.

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <span>
#include <utility>

#include "image.h"
#include "stream.h"

namespace cuttle::emulator {
namespace {

struct ImportedFile {
  explicit ImportedFile(int owned) : file(owned) {}
  ~ImportedFile() { close(file); }
  ImportedFile(const ImportedFile&) = delete;
  ImportedFile& operator=(const ImportedFile&) = delete;

  int file;
};

struct ExternalMemory : ImportedFile {
  static constexpr std::string_view kKind = "external-memory";
  ExternalMemory(int owned, std::size_t size) : ImportedFile(owned), bytes(size) {}
  std::size_t bytes;
};

struct ExternalSemaphore : ImportedFile {
  static constexpr std::string_view kKind = "external-semaphore";
  using ImportedFile::ImportedFile;
};

void requireFileKind(int file, std::string_view kind) {
  std::error_code closed;
  const std::string target =
      std::filesystem::read_symlink(std::format("/proc/self/fd/{}", file), closed);
  require(target.contains(kind), CUDA_ERROR_INVALID_VALUE, "File descriptor {} is no {}.", file,
          kind);
}

std::shared_ptr<Allocation> mapExternal(CUexternalMemory handle, std::size_t offset,
                                        std::size_t bytes) {
  const auto memory = Handles<ExternalMemory>::get(handle);
  const std::size_t whole = memory->bytes;
  requireValue(offset < whole && bytes <= whole - offset, "The range leaves the imported memory.");
  void* start = mmap(nullptr, whole, PROT_READ | PROT_WRITE, MAP_SHARED, memory->file, 0);
  requireValue(start != MAP_FAILED, "The file cannot be mapped.");
  currentDevice().usedBytes += bytes;
  return std::make_shared<Allocation>(
      Allocation{AllocationKind::Device,
                 &currentDevice(),
                 static_cast<std::byte*>(start) + offset,
                 bytes,
                 {start, [whole](void* pages) { munmap(pages, whole); }}});
}

template <typename Step>
void enqueueOnSemaphores(const CUexternalSemaphore* handles, unsigned count, CUstream stream,
                         Step step) {
  for (CUexternalSemaphore handle : std::span(handles, count)) {
    currentStream(stream).append(
        [step, semaphore = std::weak_ptr(Handles<ExternalSemaphore>::get(handle))] {
          const auto alive = semaphore.lock();
          require(alive != nullptr, CUDA_ERROR_LAUNCH_FAILED, "A semaphore was destroyed in use.");
          return step(alive->file);
        });
  }
}

}  // namespace
}  // namespace cuttle::emulator

using namespace cuttle::emulator;

CUresult cuImportExternalMemory(CUexternalMemory* memory,
                                const CUDA_EXTERNAL_MEMORY_HANDLE_DESC* description) {
  return guard(Needs::Context, [&] {
    auto& out = pointee(memory);
    requireValue(pointee(description).type == CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD,
                 "The handle is not an opaque file descriptor.");
    const int file = description->handle.fd;
    requireFileKind(file, "memfd");
    struct stat status{};
    requireValue(
        fstat(file, &status) == 0 && std::cmp_less_equal(description->size, status.st_size),
        "The size is more than the file's.");
    out = Handles<ExternalMemory>::add<CUexternalMemory>(
        std::make_shared<ExternalMemory>(file, description->size));
  });
}

CUresult cuDestroyExternalMemory(CUexternalMemory memory) {
  return guard(Needs::Context, [&] { Handles<ExternalMemory>::remove(memory); });
}

CUresult cuExternalMemoryGetMappedBuffer(CUdeviceptr* address, CUexternalMemory memory,
                                         const CUDA_EXTERNAL_MEMORY_BUFFER_DESC* range) {
  return guard(Needs::Context, [&] {
    auto& out = pointee(address);
    const auto allocation = mapExternal(memory, pointee(range).offset, pointee(range).size);
    publish(allocation);
    out = allocation->address();
  });
}

CUresult cuExternalMemoryGetMappedMipmappedArray(
    CUmipmappedArray* levels, CUexternalMemory memory,
    const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC* description) {
  return guard(Needs::Context, [&] {
    auto& out = pointee(levels);
    require(pointee(description).numLevels == 1, CUDA_ERROR_NOT_SUPPORTED,
            "Only one level is emulated.");
    Array array = makeArray(description->arrayDesc);
    uncharge(*array.allocation);
    array.allocation = mapExternal(memory, description->offset, array.allocation->bytes);
    array.image.data = array.allocation->data;
    const auto only =
        [handle = Handles<Array>::add<CUarray>(std::make_shared<Array>(array))](unsigned level) {
          requireValue(level == 0, "There is no such level.");
          return handle;
        };
    out = Handles<MipmappedArray>::add<CUmipmappedArray>(
        std::make_shared<MipmappedArray>(MipmappedArray{only}));
  });
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray levels) {
  return guard(Needs::Context, [&] {
    waitForDevice(currentDevice());
    CUarray array = Handles<MipmappedArray>::remove(levels)->level(0);
    uncharge(*Handles<Array>::remove(array)->allocation);
  });
}

CUresult cuImportExternalSemaphore(CUexternalSemaphore* semaphore,
                                   const CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC* description) {
  return guard(Needs::Context, [&] {
    auto& out = pointee(semaphore);
    requireValue(pointee(description).type == CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD,
                 "The handle is not an opaque file descriptor.");
    requireFileKind(description->handle.fd, "eventfd");
    out = Handles<ExternalSemaphore>::add<CUexternalSemaphore>(
        std::make_shared<ExternalSemaphore>(description->handle.fd));
  });
}

CUresult cuDestroyExternalSemaphore(CUexternalSemaphore semaphore) {
  return guard(Needs::Context, [&] { Handles<ExternalSemaphore>::remove(semaphore); });
}

CUresult cuSignalExternalSemaphoresAsync(const CUexternalSemaphore* semaphores,
                                         const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS* /*values*/,
                                         unsigned count, CUstream stream) {
  return guard(Needs::Context, [&] {
    enqueueOnSemaphores(semaphores, count, stream,
                        [](int file) { return eventfd_write(file, 1) == 0; });
  });
}

CUresult cuWaitExternalSemaphoresAsync(const CUexternalSemaphore* semaphores,
                                       const CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS* /*values*/,
                                       unsigned count, CUstream stream) {
  return guard(Needs::Context, [&] {
    enqueueOnSemaphores(semaphores, count, stream, [](int file) {
      pollfd readable{file, POLLIN};
      eventfd_t signals = 0;
      return poll(&readable, 1, 0) == 1 && eventfd_read(file, &signals) == 0;
    });
  });
}
