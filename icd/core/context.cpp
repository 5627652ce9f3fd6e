#include "core/context.h"

#include <cuttle/host.h>

#include <algorithm>
#include <array>

namespace cuttle::icd {

Context::Context(std::span<Device* const> devices, std::vector<cl_context_properties> properties,
                 ErrorListener listener)
    : Counted(this), properties_(std::move(properties)), listener_(listener) {
  watchForForks();
  warmCompiler();  // It starts up while CUDA makes its context.
  for (Device* device : devices) {
    if (std::ranges::contains(devices_, device)) continue;
    device->backend().open();
    devices_.push_back(device);
  }
}

Device& Context::member(cl_device_id handle) const {
  auto& device = unwrap<Device>(handle);
  if (!std::ranges::contains(devices_, &device)) {
    throw Error(CL_INVALID_DEVICE, "Device {} is not in the context.", device.index());
  }
  return device;
}

std::size_t Context::maxAllocationBytes() const {
  std::size_t most = 0;
  for (const Device* device : devices_) {
    most = std::max(most, device->attributes().maxAllocationBytes);
  }
  return most;
}

cl_device_svm_capabilities Context::svmCapabilities() const {
  cl_device_svm_capabilities common = ~cl_device_svm_capabilities{0};
  for (const Device* device : devices_) common &= device->svmCapabilities();
  return common;
}

void Context::requireSvm() const {
  if (svmCapabilities() == 0) {
    throw Error(CL_INVALID_OPERATION, "A device of the context has no managed memory for SVM.");
  }
}

void reportError(const void* subject, const char* function, const char* sentence) noexcept {
  std::array<char, 1024> line;  // On the stack, since the error may be a lack of memory.
  std::snprintf(line.data(), line.size(), "%s: %s", function, sentence);
  log(line.data());
  const Object* object = Object::behind(subject);
  if (object != nullptr && object->objectType() != ObjectType::Destroyed && object->hasContext()) {
    object->context().listener().tell(line.data());
  }
}

}  // namespace cuttle::icd
