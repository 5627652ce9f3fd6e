#include "external_objects.h"

#include <fcntl.h>
#include <unistd.h>

#include "context.h"
#include "cuda_interop.h"
#include "cuda_memory.h"
#include "image.h"

namespace cuttle {
namespace {

// CUDA closes what it imports. It gets a copy, so that a later failure leaves the caller's open.
template <typename Handle, typename Description>
Handle importCopyOf(int file, CUresult (*import)(Handle*, const Description*),
                    Description description) {
  description.handle.fd = fcntl(file, F_DUPFD_CLOEXEC, 0);
  if (description.handle.fd < 0) {
    throw Error(CL_INVALID_VALUE, "{} is not an open file descriptor.", file);
  }
  Handle handle = nullptr;
  if (const CUresult result = import(&handle, &description); result != CUDA_SUCCESS) {
    close(description.handle.fd);
    throw Error(CL_INVALID_VALUE, "File descriptor {} cannot be imported: {}.", file,
                describe(result));
  }
  return handle;
}

// It must be dropped with its context current.
std::shared_ptr<CUextMemory_st> importAllocation(int file, std::size_t bytes) {
  const CUDA_EXTERNAL_MEMORY_HANDLE_DESC description{
      .type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD, .size = bytes};
  return {importCopyOf(file, cudaInterop().cuImportExternalMemory, description),
          cudaInterop().cuDestroyExternalMemory};
}

// CUDA wants the size of what it imports, which OpenCL does not give for an image.
std::size_t tiledBytes(CUDA_ARRAY3D_DESCRIPTOR shape, CUdevice device) {
  shape.Flags |= CUDA_ARRAY3D_DEFERRED_MAPPING;
  CUarray array = nullptr;
  check(cuda().cuArray3DCreate(&array, &shape));
  const std::unique_ptr<CUarray_st, CUresult (*)(CUarray)> owner(array, cuda().cuArrayDestroy);
  CUDA_ARRAY_MEMORY_REQUIREMENTS requirements{};
  check(cudaInterop().cuArrayGetMemoryRequirements(&requirements, array, device));
  return requirements.size;
}

}  // namespace

std::shared_ptr<Memory> CudaInterop::importMemory(int file, std::size_t bytes) {
  Context& context = context_();
  const CurrentContext current(context.handle());
  auto allocation = importAllocation(file, bytes);
  const CUDA_EXTERNAL_MEMORY_BUFFER_DESC range{.size = bytes};
  CUdeviceptr address = 0;
  check(cudaInterop().cuExternalMemoryGetMappedBuffer(&address, allocation.get(), &range));
  close(file);
  return std::make_shared<CudaMemory>(
      context.pool(MemoryKind::Device), address,
      [&context, address, allocation = std::move(allocation)](const Uses& uses) mutable {
        context.releaseAfter(uses, [address, allocation = std::move(allocation)]() mutable {
          cuda().cuMemFree(address);
          allocation.reset();
        });
      });
}

std::shared_ptr<Image> CudaInterop::importImage(int file, const ImageDescription& description) {
  Context& context = context_();
  const CurrentContext current(context.handle());
  const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC shape{.arrayDesc = describeArray(description),
                                                        .numLevels = 1};
  auto allocation = importAllocation(file, tiledBytes(shape.arrayDesc, device_));
  CUmipmappedArray handle = nullptr;
  check(cudaInterop().cuExternalMemoryGetMappedMipmappedArray(&handle, allocation.get(), &shape));
  std::shared_ptr<CUmipmappedArray_st> levels(handle, cudaInterop().cuMipmappedArrayDestroy);
  CUarray array = nullptr;
  check(cudaInterop().cuMipmappedArrayGetLevel(&array, handle, 0));
  close(file);
  return std::make_shared<CudaImage>(
      context, description, array,
      [levels = std::move(levels), allocation = std::move(allocation)]() mutable {
        levels.reset();
        allocation.reset();
      });
}

std::shared_ptr<ExternalSemaphore> CudaInterop::importSemaphore(int file) {
  Context& context = context_();
  const CurrentContext current(context.handle());
  const CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC description{
      .type = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD};
  auto semaphore = std::make_shared<CudaSemaphore>(
      context, importCopyOf(file, cudaInterop().cuImportExternalSemaphore, description));
  close(file);
  return semaphore;
}

CudaSemaphore::~CudaSemaphore() {
  context_.releaseAfter(uses(), [destroy = driver_.cuDestroyExternalSemaphore, handle = handle_] {
    destroy(handle);
  });
}

void CudaSemaphore::signal(NativeStream stream) {
  const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS parameters{};
  check(driver_.cuSignalExternalSemaphoresAsync(&handle_, &parameters, 1, stream));
}

void CudaSemaphore::wait(NativeStream stream) {
  const CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS parameters{};
  check(driver_.cuWaitExternalSemaphoresAsync(&handle_, &parameters, 1, stream));
}

}  // namespace cuttle
