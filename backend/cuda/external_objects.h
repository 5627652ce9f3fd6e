#pragma once

// Memory and semaphores that come from another API as opaque file descriptors.

#include <cuttle/interop.h>

#include "interop_driver.h"
#include "resource.h"

namespace cuttle {

class Context;

class CudaSemaphore final : public ExternalSemaphore, public Resource {
 public:
  CudaSemaphore(Context& context, CUexternalSemaphore handle)
      : context_(context), handle_(handle) {}
  ~CudaSemaphore() override;
  CudaSemaphore(const CudaSemaphore&) = delete;
  CudaSemaphore& operator=(const CudaSemaphore&) = delete;

  void signal(NativeStream stream) override;
  void wait(NativeStream stream) override;

 private:
  const InteropDriver& driver_ = cudaInterop();
  Context& context_;
  CUexternalSemaphore handle_;
};

}  // namespace cuttle
