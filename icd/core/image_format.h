#pragma once

#include <cuttle/command.h>
#include <cuttle/error.h>
#include <cuttle/image_abi.h>

#include <vector>

namespace cuttle::icd {

// A format that Cuttle has.
class ImageFormat {
 public:
  // Throws CL_INVALID_IMAGE_FORMAT_DESCRIPTOR or CL_IMAGE_FORMAT_NOT_SUPPORTED.
  ImageFormat(const cl_image_format& format, cl_mem_object_type type);

  static std::vector<cl_image_format> supported(cl_mem_object_type type, bool kernelsWrite);

  [[nodiscard]] const cl_image_format& get() const { return format_; }
  [[nodiscard]] ImageFormatBits bits() const { return bits_; }
  [[nodiscard]] std::size_t pixelBytes() const {
    return 1U << (bits_ & image_bits::kPixelShiftMask);
  }
  [[nodiscard]] bool kernelsCanWrite() const { return (bits_ & image_bits::kSrgb) == 0; }
  // Whether an image of this format can be made from one of the other.
  [[nodiscard]] bool canReinterpret(const ImageFormat& other) const;

  // Sets the pattern to the pixel for clEnqueueFillImage's colour.
  void setPattern(Fill& fill, const void* color) const;

 private:
  cl_image_format format_;
  ImageFormatBits bits_ = 0;
};

}  // namespace cuttle::icd
