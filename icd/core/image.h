#pragma once

#include "core/image_format.h"
#include "core/image_shape.h"
#include "core/image_storage.h"

namespace cuttle::icd {

struct ImageLayout {
  ImageShape shape;
  ImageFormat format;
  Pitches pitches;  // Of the application's data, or of the buffer; otherwise tight.

  [[nodiscard]] Size3 inBytes(const Size3& pixels) const {
    return {pixels[0] * format.pixelBytes(), pixels[1], pixels[2]};
  }
  [[nodiscard]] std::size_t offsetOf(const Size3& pixel) const {
    return pixel[0] * format.pixelBytes() + pixel[1] * pitches.row + pixel[2] * pitches.slice;
  }
};

struct BorrowedImage {
  std::shared_ptr<cuttle::Image> image;
  std::shared_ptr<Loan> loan;
};

// Gets another API's image, once the arguments that describe it are known to be valid.
using ImageLender = std::function<BorrowedImage(const ImageDescription&)>;

class Image : public MemoryObject {
 public:
  // Checks its arguments.
  static Ref<Image> create(Context& context, cl_mem_flags flags, const cl_image_format& format,
                           const cl_image_desc& descriptor, void* hostPointer,
                           std::vector<cl_mem_properties> properties,
                           const ImageLender& lender = nullptr);

  Image(Context& context, MemoryDescription description, const ImageLayout& layout,
        std::shared_ptr<DeviceImages> images)
      : MemoryObject(context, std::move(description)),
        layout_(layout),
        images_(std::move(images)) {}

  [[nodiscard]] const ImageLayout& layout() const { return layout_; }
  [[nodiscard]] const std::shared_ptr<DeviceImages>& deviceImages() const { return images_; }
  // The buffer that holds its pixels, or null.
  [[nodiscard]] Buffer* buffer() const { return images_->buffer(); }

  // Throws unless the kernel argument has the image's type, and an access that its flags allow.
  void requireUsableAs(const ArgumentInfo& argument) const;
  // The value of the argument.
  [[nodiscard]] ImageFormatBits formatBits() const {
    return layout_.format.bits() | (buffer() != nullptr ? image_bits::kOverBuffer : 0);
  }
  cuttle::Image* imageOn(Device& device) { return &images_->on(device); }
  MemorySpan imageBuffer(Device& device);

  Region regionOn(Device& device, const Size3& origin);

  // Chooses the host memory for a mapping; readInto gives the command that fills it.
  Mapping planMapping(Device& device, const ImageBox& box, cl_map_flags flags);
  Command readInto(const Mapping& mapping, Device& device);
  Command writeBack(const Mapping& mapping, Device& device) override;

 private:
  [[nodiscard]] bool isMappedInPlace() const { return buffer() != nullptr && buffer()->usesSvm(); }

  ImageLayout layout_;
  std::shared_ptr<DeviceImages> images_;
};

// Throws CL_INVALID_MEM_OBJECT unless the handle is an image.
Image& unwrapImage(cl_mem handle);

}  // namespace cuttle::icd
