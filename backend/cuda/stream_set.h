#pragma once

#include <cuttle/device.h>

#include <atomic>
#include <mutex>
#include <vector>

#include "driver.h"
#include "recent_kernels.h"
#include "resource.h"

namespace cuttle {

class Context;

// A device's streams. They are reused and never destroyed, so anything may point to one.
class StreamSet {
 public:
  explicit StreamSet(Context& context) : context_(context) {}

  std::shared_ptr<Stream> take(const StreamOptions& options);
  bool areIdle();
  // A fault ends every stream, and any of them may be the first to see it.
  Suspects kernelsInFlight();
  // Before a function is unloaded.
  void forget(CUfunction function);

 private:
  CudaStream* reuse(int priority);
  std::vector<CudaStream*> all();

  Context& context_;
  std::recursive_mutex mutex_;  // reuse() may come upon a fault, whose report lists the streams.
  std::vector<CudaStream*> all_;
  std::vector<CudaStream*> unowned_;
  std::atomic<bool> clockIsSet_ = false;
};

}  // namespace cuttle
