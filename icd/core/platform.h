#pragma once

#include <cuttle/device.h>

#include <mutex>
#include <span>

#include "core/object.h"

namespace cuttle::icd {

// Sets of devices are bit masks.
inline constexpr std::size_t kMaxDevices = 64;

class Device : public Handled<cl_device_id, ObjectType::Device> {
 public:
  Device(cuttle::Device& backend, std::size_t index)
      : Handled(nullptr), backend_(backend), attributes_(backend.attributes()), index_(index) {}

  [[nodiscard]] cuttle::Device& backend() const { return backend_; }
  [[nodiscard]] const DeviceAttributes& attributes() const { return attributes_; }
  // Its place in Platform::devices.
  [[nodiscard]] std::size_t index() const { return index_; }
  [[nodiscard]] cl_device_svm_capabilities svmCapabilities() const;

  // Runs a command that belongs to no queue, such as a new buffer's first copy, and waits for it.
  void runNow(const Command& command);

 private:
  cuttle::Device& backend_;
  const DeviceAttributes& attributes_;
  std::size_t index_;
  std::mutex mutex_;
  std::shared_ptr<Stream> stream_;
};

class Platform : public Handled<cl_platform_id, ObjectType::Platform> {
 public:
  static Platform& instance();
  // The first call loads the CUDA driver.
  static std::span<Device* const> devices();
  // Those of a CL_DEVICE_TYPE mask. Throws if there are none.
  static std::span<Device* const> devicesOfType(cl_device_type type);

 private:
  Platform() : Handled(nullptr) {}
};

}  // namespace cuttle::icd
