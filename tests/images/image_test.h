#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <ostream>

#include "support/opencl_test.h"

namespace cuttle::test {

using Triple = std::array<std::size_t, 3>;
using Color = std::array<float, 4>;

inline constexpr cl_image_format kRedUint{CL_R, CL_UNSIGNED_INT32};
inline constexpr cl_image_format kRedFloat{CL_R, CL_FLOAT};
inline constexpr cl_image_format kRgba8{CL_RGBA, CL_UNORM_INT8};
inline constexpr Triple kCorner{};

// A small image of one type. `region` is its size as the API's calls write it.
struct ImageKind {
  const char* name;
  cl_mem_object_type type;
  Triple region;
  const char* coordinate;  // Of the pixel at `p`, an int4 or a float4.

  [[nodiscard]] std::size_t pixels() const { return region[0] * region[1] * region[2]; }
  [[nodiscard]] Range range() const { return {region[0], region[1], region[2]}; }
  [[nodiscard]] std::string options() const {
    return std::string("-cl-std=CL3.0 -DIMAGE=") + name + "_t -DAT=" + coordinate;
  }
  [[nodiscard]] cl_image_desc descriptor() const {
    const bool layersAreSecond = type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    return {type, region[0], region[1], region[2], region[layersAreSecond ? 1 : 2]};
  }
  friend void PrintTo(const ImageKind& kind, std::ostream* out) { *out << kind.name; }
};

inline constexpr ImageKind kBuffer1d{
    "image1d_buffer", CL_MEM_OBJECT_IMAGE1D_BUFFER, {8, 1, 1}, "p.x"};
inline constexpr ImageKind kPlain1d{"image1d", CL_MEM_OBJECT_IMAGE1D, {8, 1, 1}, "p.x"};
inline constexpr ImageKind kArray1d{
    "image1d_array", CL_MEM_OBJECT_IMAGE1D_ARRAY, {8, 4, 1}, "p.xy"};
inline constexpr ImageKind kPlain2d{"image2d", CL_MEM_OBJECT_IMAGE2D, {8, 4, 1}, "p.xy"};
inline constexpr ImageKind kArray2d{"image2d_array", CL_MEM_OBJECT_IMAGE2D_ARRAY, {8, 4, 2}, "p"};
inline constexpr ImageKind kPlain3d{"image3d", CL_MEM_OBJECT_IMAGE3D, {8, 4, 2}, "p"};

template <typename T>
std::vector<T> counting(std::size_t count, T first = 1) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

class ImageTest : public OpenClTest {
 public:
  using OpenClTest::OpenClTest;

  [[nodiscard]] Memory image(cl_image_desc descriptor, cl_image_format format,
                             cl_mem_flags flags = 0, void* host = nullptr) const {
    return create<Memory>(clCreateImage, context, flags, &format, &descriptor, host);
  }

  template <typename T>
  [[nodiscard]] Memory imageOf(const ImageKind& kind, cl_image_format format,
                               std::vector<T> contents) const {
    cl_image_desc descriptor = kind.descriptor();
    if (kind.type != CL_MEM_OBJECT_IMAGE1D_BUFFER) {
      return image(descriptor, format, CL_MEM_COPY_HOST_PTR, contents.data());
    }
    const Memory storage = buffer(contents);
    descriptor.buffer = storage;
    return image(descriptor, format);
  }

  template <typename T>
  [[nodiscard]] std::vector<T> contents(cl_mem from, const Triple& region,
                                        const Triple& origin = kCorner,
                                        cl_command_queue on = nullptr) const {
    const auto pixelBytes = query<std::size_t>(clGetImageInfo, from, CL_IMAGE_ELEMENT_SIZE);
    std::vector<T> values(region[0] * region[1] * region[2] * pixelBytes / sizeof(T));
    check(clEnqueueReadImage(on != nullptr ? on : queue.get(), from, CL_TRUE, origin.data(),
                             region.data(), 0, 0, values.data(), 0, nullptr, nullptr));
    return values;
  }

  [[nodiscard]] Sampler sampler(cl_bool normalized, cl_addressing_mode addressing,
                                cl_filter_mode filter) const {
    return create<Sampler>(clCreateSampler, context, normalized, addressing, filter);
  }

  [[nodiscard]] std::vector<cl_image_format> formats(cl_mem_flags flags,
                                                     cl_mem_object_type type) const {
    cl_uint count = 0;
    check(clGetSupportedImageFormats(context, flags, type, 0, nullptr, &count));
    std::vector<cl_image_format> list(count);
    check(clGetSupportedImageFormats(context, flags, type, count, list.data(), nullptr));
    return list;
  }
};

}  // namespace cuttle::test
