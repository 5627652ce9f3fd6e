#pragma once

#include <cuttle/device.h>

#include <atomic>
#include <functional>

#include "driver.h"
#include "memory_pool.h"
#include "resource.h"

namespace cuttle {

// An open device: its primary CUDA context and what its streams share. It is never destroyed.
class Context {
 public:
  [[nodiscard]] CUcontext handle() const;
  [[nodiscard]] const DeviceAttributes& attributes() const;

  // Runs `release` on a background thread, with the context current, once `uses` have finished.
  void releaseAfter(Uses uses, std::function<void()> release);

  // Calls `allocate`, and on CUDA_ERROR_OUT_OF_MEMORY again once idle memory has been given back.
  // Throws CL_MEM_OBJECT_ALLOCATION_FAILURE with the bytes asked and free. The context is current.
  void allocateOrThrow(std::size_t bytes, const std::function<CUresult()>& allocate);
};

}  // namespace cuttle
