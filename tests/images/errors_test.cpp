#include "images/image_test.h"

namespace cuttle::test {
namespace {

class ImageErrors : public ImageTest {
 public:
  cl_int creating(const cl_image_desc& descriptor, const cl_image_format& format = kRgba8,
                  cl_mem_flags flags = 0, void* host = nullptr) {
    return statusOf(clCreateImage, context, flags, &format, &descriptor, host);
  }
  static cl_image_desc over(cl_mem parent, cl_image_desc descriptor) {
    descriptor.mem_object = parent;
    return descriptor;
  }

  const cl_image_desc plane = kPlain2d.descriptor();
  std::vector<char> room = std::vector<char>(4096);
};

TEST_F(ImageErrors, Formats) {
  EXPECT_EQ(statusOf(clCreateImage, context, 0, nullptr, &plane, nullptr),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  for (const cl_image_format format : std::vector<cl_image_format>{
           {0, CL_FLOAT}, {CL_R, 0}, {CL_BGRA, CL_FLOAT}, {CL_LUMINANCE, CL_SIGNED_INT8}}) {
    EXPECT_EQ(creating(plane, format), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  }
  EXPECT_EQ(creating(plane, {CL_RGB, CL_UNORM_SHORT_565}), CL_IMAGE_FORMAT_NOT_SUPPORTED);
  EXPECT_EQ(creating(kPlain3d.descriptor(), {CL_DEPTH, CL_FLOAT}), CL_IMAGE_FORMAT_NOT_SUPPORTED);
  EXPECT_EQ(creating(plane, {CL_sRGBA, CL_UNORM_INT8}, CL_MEM_WRITE_ONLY),
            CL_IMAGE_FORMAT_NOT_SUPPORTED);
  EXPECT_EQ(formats(CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D).size(), 84U);
  EXPECT_EQ(clGetSupportedImageFormats(context, 0, CL_MEM_OBJECT_BUFFER, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
}

TEST_F(ImageErrors, SizesAndPitches) {
  const auto widest = query<std::size_t>(clGetDeviceInfo, device, CL_DEVICE_IMAGE2D_MAX_WIDTH);
  EXPECT_NO_THROW((void)image({CL_MEM_OBJECT_IMAGE2D, widest, 1}, kRgba8));
  EXPECT_EQ(creating({CL_MEM_OBJECT_IMAGE2D, widest + 1, 1}), CL_INVALID_IMAGE_SIZE);
  EXPECT_EQ(creating({CL_MEM_OBJECT_IMAGE3D, 4, 4, 0}), CL_INVALID_IMAGE_SIZE);
  EXPECT_EQ(creating({CL_MEM_OBJECT_IMAGE1D_ARRAY, 4, 0, 0, SIZE_MAX}), CL_INVALID_IMAGE_SIZE);
  EXPECT_EQ(creating({CL_MEM_OBJECT_BUFFER, 4, 4}), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(creating({CL_MEM_OBJECT_IMAGE2D, 4, 4, 0, 0, 16}), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(creating({CL_MEM_OBJECT_IMAGE2D, 4, 4, 0, 0, 0, 0, 2}), CL_INVALID_IMAGE_DESCRIPTOR);
  for (const std::size_t pitch : {12UZ, 18UZ, SIZE_MAX - 3}) {
    EXPECT_EQ(creating({CL_MEM_OBJECT_IMAGE2D, 4, 4, 0, 0, pitch}, kRgba8, CL_MEM_COPY_HOST_PTR,
                       room.data()),
              CL_INVALID_IMAGE_DESCRIPTOR);
  }
  EXPECT_EQ(
      statusOf(clCreateImage2D, context, CL_MEM_COPY_HOST_PTR, &kRgba8, 4, 4, 12, room.data()),
      CL_INVALID_IMAGE_SIZE);
  EXPECT_EQ(creating(plane, kRgba8, CL_MEM_USE_HOST_PTR), CL_INVALID_HOST_PTR);
}

TEST_F(ImageErrors, Parents) {
  const auto storage = buffer(std::vector<char>(120), CL_MEM_READ_ONLY);
  EXPECT_EQ(creating(kBuffer1d.descriptor()), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(creating(over(storage, plane)), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(creating(over(storage, kPlain1d.descriptor())), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(creating(over(storage, {CL_MEM_OBJECT_IMAGE2D, 3, 2})),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  EXPECT_EQ(creating(over(storage, kBuffer1d.descriptor()), kRgba8, CL_MEM_READ_WRITE),
            CL_INVALID_VALUE);

  const Memory parent = image(plane, kRgba8);
  EXPECT_EQ(creating(over(parent, plane), {CL_BGRA, CL_UNORM_INT8}),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  EXPECT_EQ(creating(over(parent, {CL_MEM_OBJECT_IMAGE2D, 8, 3})), CL_INVALID_IMAGE_DESCRIPTOR);
}

TEST_F(ImageErrors, Commands) {
  const Memory hidden = image(plane, kRgba8, CL_MEM_HOST_NO_ACCESS);
  const Memory open = image(plane, kRedFloat);
  const auto tiny = zeros<char>(15);
  const Triple square{2, 2, 1};
  const auto reading = [&](cl_mem from, std::size_t rowPitch, std::size_t slicePitch) {
    return clEnqueueReadImage(queue, from, CL_TRUE, kCorner.data(), square.data(), rowPitch,
                              slicePitch, room.data(), 0, nullptr, nullptr);
  };
  EXPECT_EQ(reading(hidden, 0, 0), CL_INVALID_OPERATION);
  EXPECT_EQ(reading(tiny, 0, 0), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(reading(open, 7, 0), CL_INVALID_VALUE);
  EXPECT_EQ(reading(open, 0, 64), CL_INVALID_VALUE);

  const auto copying = [&](cl_mem to, const Triple& at) {
    return clEnqueueCopyImage(queue, open, to, kCorner.data(), at.data(), square.data(), 0, nullptr,
                              nullptr);
  };
  EXPECT_EQ(copying(hidden, kCorner), CL_IMAGE_FORMAT_MISMATCH);
  EXPECT_EQ(copying(open, {1, 1, 0}), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copying(open, {1, 2, 0}), CL_SUCCESS);
  EXPECT_EQ(clEnqueueCopyImageToBuffer(queue, open, tiny, kCorner.data(), square.data(), 0, 0,
                                       nullptr, nullptr),
            CL_INVALID_VALUE);
  EXPECT_EQ(statusOf(clEnqueueMapImage, queue, open, CL_TRUE, CL_MAP_READ, kCorner.data(),
                     square.data(), nullptr, nullptr, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
}

TEST_F(ImageErrors, KernelArguments) {
  const Kernel both = kernel("kernel void k(read_only image2d_t a, write_only image2d_t b) {}");
  const auto setting = [&](cl_uint index, const Memory& value) {
    return clSetKernelArg(both, index, sizeof(cl_mem), value.address());
  };
  EXPECT_EQ(setting(0, image(plane, kRgba8, CL_MEM_WRITE_ONLY)), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(setting(1, image(plane, kRgba8, CL_MEM_READ_ONLY)), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(setting(1, image(plane, {CL_sRGBA, CL_UNORM_INT8})), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(setting(0, image(kArray2d.descriptor(), kRgba8)), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(setting(0, zeros<char>(4)), CL_INVALID_MEM_OBJECT);
}

}  // namespace
}  // namespace cuttle::test
