// Memory that the application has from CUDA.

#include "context.h"
#include "cuda_interop.h"
#include "cuda_memory.h"
#include "interop_driver.h"

namespace cuttle {

std::shared_ptr<Memory> CudaInterop::adopt(std::uint64_t address, std::size_t bytes) {
  Context& context = context_();
  const CurrentContext current(context.handle());
  unsigned type = 0;
  unsigned isManaged = 0;
  int ordinal = 0;
  CUdeviceptr start = 0;
  std::size_t size = 0;
  std::array keys{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                  CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                  CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, keys.size()> values{&type, &isManaged, &ordinal, &start, &size};
  check(cudaInterop().cuPointerGetAttributes(keys.size(), keys.data(), values.data(), address));
  if (type != CU_MEMORYTYPE_DEVICE && isManaged == 0) {
    throw Error(CL_INVALID_VALUE, "{:#x} is neither device memory nor managed memory.", address);
  }
  if (const std::size_t room = start + size - address; bytes > room) {
    throw Error(CL_INVALID_VALUE, "The allocation ends {} bytes after {:#x}, not {}.", room,
                address, bytes);
  }
  if (isManaged == 0 && ordinal != device_) return nullptr;
  return std::make_shared<CudaMemory>(
      context.pool(isManaged != 0 ? MemoryKind::Shared : MemoryKind::Device),
      address - address % kBaseAlignmentBytes, [](const Uses&) {});
}

}  // namespace cuttle
