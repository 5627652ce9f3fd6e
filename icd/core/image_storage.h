#pragma once

#include "core/buffer.h"

namespace cuttle::icd {

// An image's object on each device, made at its first use there.
class DeviceImages {
 public:
  // With a buffer, which must outlive the last call of on(), they are views of it.
  DeviceImages(ImageDescription description, Buffer* buffer)
      : description_(std::move(description)), buffer_(buffer) {}

  cuttle::Image& on(Device& device);
  void adopt(const Device& device, std::shared_ptr<cuttle::Image> image) {
    images_[device.index()] = std::move(image);
  }
  [[nodiscard]] const ImageDescription& description() const { return description_; }
  [[nodiscard]] std::vector<Milestone> users(const Device& device);
  [[nodiscard]] Buffer* buffer() const { return buffer_; }
  [[nodiscard]] Size3 extentBytes() const;

 private:
  ImageDescription description_;
  Buffer* buffer_;
  std::mutex mutex_;
  std::map<std::size_t, std::shared_ptr<cuttle::Image>> images_;
};

// The contents of an image that is not over a buffer. They move between devices as a whole.
class ImageStorage : public Storage {
 public:
  ImageStorage(Context& context, std::shared_ptr<DeviceImages> images, std::size_t size,
               cl_mem_flags flags, HostRegion hostData);
  // Over another API's image, which `images` has adopted.
  ImageStorage(Context& context, std::shared_ptr<DeviceImages> images, std::size_t size,
               std::shared_ptr<Loan> loan);

  std::vector<Milestone> users(const Device& device) override { return images_->users(device); }

 private:
  Copy upload(const HostRegion& from, Device& to) override;
  Copy transfer(Device& from, Device& to, ByteRange range) override;

  std::shared_ptr<DeviceImages> images_;
};

}  // namespace cuttle::icd
