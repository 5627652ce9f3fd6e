#include "core/image_storage.h"

namespace cuttle::icd {

cuttle::Image& DeviceImages::on(Device& device) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<cuttle::Image>& image = images_[device.index()];
  if (!image) {
    ImageDescription description = description_;
    if (buffer_ != nullptr) {
      description.buffer = buffer_->memoryOn(device);
      description.offset = buffer_->memoryOffset();
    }
    image = device.backend().createImage(description);
  }
  return *image;
}

std::vector<Milestone> DeviceImages::users(const Device& device) {
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<cuttle::Image>& image = images_[device.index()];
  return image ? image->users() : std::vector<Milestone>{};
}

Size3 DeviceImages::extentBytes() const {
  const auto [width, height, depth] = description_.size;
  return {width * description_.pixelBytes, height, depth};
}

ImageStorage::ImageStorage(Context& context, std::shared_ptr<DeviceImages> images, std::size_t size,
                           cl_mem_flags flags, HostRegion hostData)
    : Storage(context, size), images_(std::move(images)) {
  Device& first = *context.devices().front();
  // Lack of memory is reported by the call that asks for it.
  if (context.devices().size() == 1) images_->on(first);
  takeHostData(context, flags, hostData, images_->extentBytes());
}

ImageStorage::ImageStorage(Context& context, std::shared_ptr<DeviceImages> images, std::size_t size,
                           std::shared_ptr<Loan> loan)
    : Storage(context, size), images_(std::move(images)) {
  borrow(std::move(loan));
}

Copy ImageStorage::upload(const HostRegion& from, Device& to) {
  return {from, ImageRegion{&images_->on(to)}, images_->extentBytes()};
}

Copy ImageStorage::transfer(Device& from, Device& to, ByteRange /*range*/) {
  return {ImageRegion{&images_->on(from)}, ImageRegion{&images_->on(to)}, images_->extentBytes()};
}

}  // namespace cuttle::icd
