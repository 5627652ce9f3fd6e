#include "core/platform.h"

#include <vector>

namespace cuttle::icd {

cl_device_svm_capabilities Device::svmCapabilities() const {
  if (!attributes_.hasManagedMemory) return 0;
  return CL_DEVICE_SVM_COARSE_GRAIN_BUFFER |
         (attributes_.hasConcurrentManagedAccess ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : 0);
}

void Device::runNow(const Command& command) {
  {
    const std::lock_guard lock(mutex_);
    if (!stream_) stream_ = backend_.createStream({});
  }
  const cl_int status = stream_->wait(stream_->submit(command, {.blocking = true}));
  if (status < 0) throw Error(CL_OUT_OF_RESOURCES, "The device failed with error {}.", status);
}

Platform& Platform::instance() {
  static Platform& platform = *new Platform;  // Outlives exit handlers that call OpenCL.
  return platform;
}

std::span<Device* const> Platform::devices() {
  static const auto& all = *new std::vector<Device*>([] {
    std::vector<Device*> found;
    for (cuttle::Device* backend : cuttle::devices()) {
      if (found.size() < kMaxDevices) found.push_back(new Device(*backend, found.size()));
    }
    return found;
  }());
  return all;
}

std::span<Device* const> Platform::devicesOfType(cl_device_type type) {
  constexpr cl_device_type kKnown = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU |
                                    CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR |
                                    CL_DEVICE_TYPE_CUSTOM;
  if ((type & kKnown) == 0) {
    throw Error(CL_INVALID_DEVICE_TYPE, "{:#x} is not a device type.", type);
  }
  if ((type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT)) == 0) {
    throw Error(CL_DEVICE_NOT_FOUND, "Cuttle has only GPUs, and type {:#x} leaves them out.", type);
  }
  if (devices().empty()) throw Error(CL_DEVICE_NOT_FOUND, "{}", whyNoDevices());
  return (type & CL_DEVICE_TYPE_GPU) != 0 ? devices() : devices().first(1);
}

}  // namespace cuttle::icd
