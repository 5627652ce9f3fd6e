// Kernels, copies, fills and maps on every type of image.

#include <algorithm>

#include "images/image_test.h"

namespace cuttle::test {
namespace {

class ImageCommands : public ImageTest, public testing::WithParamInterface<ImageKind> {
 public:
  const ImageKind kind = GetParam();
  const std::vector<cl_uint> values = counting<cl_uint>(kind.pixels());
  const Memory subject = imageOf(kind, kRedUint, values);

  // A part that touches no first row, column or slice that it need not.
  const Triple origin{2, kind.region[1] / 4, kind.region[2] / 2};
  const Triple region{3, (kind.region[1] + 1) / 2, 1};

  [[nodiscard]] std::vector<std::size_t> partIndices() const {
    std::vector<std::size_t> indices;
    for (std::size_t y = origin[1]; y < origin[1] + region[1]; ++y) {
      for (std::size_t x = origin[0]; x < origin[0] + region[0]; ++x) {
        indices.push_back(x + kind.region[0] * (y + kind.region[1] * origin[2]));
      }
    }
    return indices;
  }
  [[nodiscard]] std::vector<cl_uint> part() const {
    std::vector<cl_uint> found;
    for (const std::size_t index : partIndices()) found.push_back(values[index]);
    return found;
  }
  [[nodiscard]] std::vector<cl_uint> withPart(const std::vector<cl_uint>& replacement) const {
    std::vector<cl_uint> whole = values;
    auto next = replacement.begin();
    for (const std::size_t index : partIndices()) whole[index] = *next++;
    return whole;
  }
  [[nodiscard]] std::vector<cl_uint> whole() const {
    return contents<cl_uint>(subject, kind.region);
  }
};

TEST_P(ImageCommands, KernelsReadWriteAndMeasure) {
  const Kernel combine = kernel(R"(
    kernel void k(read_only IMAGE from, read_write IMAGE both, write_only IMAGE to) {
      int4 p = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
      write_imageui(both, AT, read_imageui(both, AT) + read_imageui(from, AT));
      atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
      write_imageui(to, AT, read_imageui(both, AT) * get_image_width(to));
      p.x += 8;
      write_imageui(to, AT, (uint4)0);
    })",
                                kind.options());
  const Memory target = imageOf(kind, kRedUint, values);
  launch(combine, kind.range(), subject, imageOf(kind, kRedUint, values), target);
  std::vector<cl_uint> expected = values;
  for (cl_uint& value : expected) value *= 16;
  EXPECT_EQ(contents<cl_uint>(target, kind.region), expected);
}

TEST_P(ImageCommands, ReadsAndWritesAPart) {
  EXPECT_EQ(contents<cl_uint>(subject, region, origin), part());
  constexpr std::size_t kPitch = 5;
  const auto spaced = counting<cl_uint>(2 * kPitch, 100);
  check(clEnqueueWriteImage(queue, subject, CL_TRUE, origin.data(), region.data(),
                            kPitch * sizeof(cl_uint), 0, spaced.data(), 0, nullptr, nullptr));
  EXPECT_EQ(whole(), withPart({100, 101, 102, 105, 106, 107}));
}

TEST_P(ImageCommands, FillsAPart) {
  const cl_uint color[] = {77, 1, 2, 3};
  check(
      clEnqueueFillImage(queue, subject, color, origin.data(), region.data(), 0, nullptr, nullptr));
  EXPECT_EQ(whole(), withPart(std::vector<cl_uint>(6, 77)));
}

TEST_P(ImageCommands, CopiesToAndFromBuffers) {
  const auto linear = buffer(counting<cl_uint>(16, 200));
  check(clEnqueueCopyImageToBuffer(queue, subject, linear, origin.data(), region.data(),
                                   sizeof(cl_uint), 0, nullptr, nullptr));
  check(clEnqueueCopyBufferToImage(queue, linear, subject, 10 * sizeof(cl_uint), origin.data(),
                                   region.data(), 0, nullptr, nullptr));
  const std::vector<cl_uint> copied = read(linear);
  EXPECT_EQ(std::vector(&copied[1], &copied[1 + part().size()]), part());
  EXPECT_EQ(whole(), withPart(counting<cl_uint>(6, 210)));
}

TEST_P(ImageCommands, CopiesToEveryOtherType) {
  for (const ImageKind& other : {kBuffer1d, kPlain1d, kArray1d, kPlain2d, kArray2d, kPlain3d}) {
    const Memory target = imageOf(other, kRedUint, std::vector<cl_uint>(other.pixels()));
    const Triple at{4, other.region[1] / 2, other.region[2] / 2};
    const Triple shared{3, std::min(region[1], other.region[1]), 1};
    check(clEnqueueCopyImage(queue, subject, target, origin.data(), at.data(), shared.data(), 0,
                             nullptr, nullptr));
    EXPECT_EQ(contents<cl_uint>(target, shared, at), contents<cl_uint>(subject, shared, origin))
        << other.name;
  }
}

TEST_P(ImageCommands, MapsAPart) {
  std::size_t rowPitch = 0;
  std::size_t slicePitch = 1;
  cl_int status = CL_SUCCESS;
  auto* mapped = static_cast<cl_uint*>(
      clEnqueueMapImage(queue, subject, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, origin.data(),
                        region.data(), &rowPitch, &slicePitch, 0, nullptr, nullptr, &status));
  check(status);
  const bool linesAreLayers = kind.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  EXPECT_EQ(slicePitch != 0, linesAreLayers || kind.region[2] > 1);
  std::vector<cl_uint> seen;
  for (std::size_t y = 0; y < region[1]; ++y) {
    cl_uint* line = mapped + y * (linesAreLayers ? slicePitch : rowPitch) / sizeof(cl_uint);
    seen.insert(seen.end(), line, line + region[0]);
    std::fill_n(line, region[0], 9);
  }
  check(clEnqueueUnmapMemObject(queue, subject, mapped, 0, nullptr, nullptr));
  EXPECT_EQ(seen, part());
  EXPECT_EQ(whole(), withPart(std::vector<cl_uint>(6, 9)));
}

TEST_P(ImageCommands, RefusesRegionsOutsideTheImage) {
  std::vector<cl_uint> room(256);
  const auto status = [&](const Triple& from, const Triple& size) {
    return clEnqueueReadImage(queue, subject, CL_TRUE, from.data(), size.data(), 0, 0, room.data(),
                              0, nullptr, nullptr);
  };
  for (std::size_t axis = 0; axis < 3; ++axis) {
    for (const std::size_t bad : {0UZ, kind.region[axis] + 1, SIZE_MAX}) {
      Triple size = kind.region;
      size[axis] = bad;
      EXPECT_EQ(status(kCorner, size), CL_INVALID_VALUE);
    }
    for (const std::size_t bad : {1UZ, SIZE_MAX}) {
      Triple from = kCorner;
      from[axis] = bad;
      EXPECT_EQ(status(from, kind.region), CL_INVALID_VALUE);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, ImageCommands,
                         testing::Values(kBuffer1d, kPlain1d, kArray1d, kPlain2d, kArray2d,
                                         kPlain3d),
                         testing::PrintToStringParamName());

TEST_F(ImageTest, KernelsSeeEverySize) {
  const Kernel measure = kernel(R"(
    kernel void k(image3d_t volume, image2d_array_t planes, image1d_array_t lines, global int* out) {
      vstore4(get_image_dim(volume), 0, out);
      vstore2(get_image_dim(planes), 2, out);
      vstore4((int4)(get_image_array_size(planes), get_image_array_size(lines),
                     get_image_height(planes), get_image_depth(volume)), 0, out + 6);
    })");
  const auto out = zeros<int>(10);
  launch(measure, {1}, image({CL_MEM_OBJECT_IMAGE3D, 2, 3, 4}, kRgba8),
         image({CL_MEM_OBJECT_IMAGE2D_ARRAY, 5, 6, 0, 7}, kRgba8),
         image({CL_MEM_OBJECT_IMAGE1D_ARRAY, 8, 0, 0, 9}, kRgba8), out);
  EXPECT_EQ(read(out), (std::vector{2, 3, 4, 0, 5, 6, 7, 9, 6, 4}));
}

// A span's alignment decides how many pixels one store covers.
TEST_F(ImageTest, FillsSpansOfEveryAlignment) {
  constexpr std::size_t kWidth = 40;
  auto expected = counting<cl_uchar>(2 * kWidth);
  const Memory plane = image({CL_MEM_OBJECT_IMAGE2D, kWidth, 2}, {CL_R, CL_UNSIGNED_INT8},
                             CL_MEM_COPY_HOST_PTR, expected.data());
  cl_uint color[] = {100, 0, 0, 0};
  for (const std::size_t first : {0, 1, 2, 4, 8, 16}) {
    for (const std::size_t count : {1, 2, 4, 8, 16, 24}) {
      std::fill_n(&expected[first], count, ++color[0]);
      check(clEnqueueFillImage(queue, plane, color, Triple{first, 0, 0}.data(),
                               Triple{count, 1, 1}.data(), 0, nullptr, nullptr));
      ASSERT_EQ(contents<cl_uchar>(plane, {kWidth, 2, 1}), expected) << first << " " << count;
    }
  }
}

TEST_F(ImageTest, MapsTheApplicationsOwnMemoryWithItsPitches) {
  auto host = counting<cl_uint>(24, 0);
  const Memory volume = image({CL_MEM_OBJECT_IMAGE3D, 3, 2, 2, 0, 16, 48}, kRedUint,
                              CL_MEM_USE_HOST_PTR, host.data());
  EXPECT_EQ(contents<cl_uint>(volume, {2, 2, 2}),
            (std::vector<cl_uint>{0, 1, 4, 5, 12, 13, 16, 17}));
  EXPECT_EQ(query<std::size_t>(clGetImageInfo, volume, CL_IMAGE_SLICE_PITCH), 48U);

  const Triple last{2, 1, 1};
  const Triple one{1, 1, 1};
  const cl_uint color[] = {99, 0, 0, 0};
  check(clEnqueueFillImage(queue, volume, color, last.data(), one.data(), 0, nullptr, nullptr));
  std::size_t rowPitch = 0;
  std::size_t slicePitch = 0;
  void* mapped = clEnqueueMapImage(queue, volume, CL_TRUE, CL_MAP_READ, last.data(), one.data(),
                                   &rowPitch, &slicePitch, 0, nullptr, nullptr, nullptr);
  EXPECT_EQ(mapped, &host[18]);
  EXPECT_EQ(host[18], 99U);
  EXPECT_EQ(std::pair(rowPitch, slicePitch), std::pair(16UL, 48UL));
  check(clEnqueueUnmapMemObject(queue, volume, mapped, 0, nullptr, nullptr));
  check(clFinish(queue));
}

// Launches that only share an image, or a buffer and an image over it, must not overlap.
TEST_F(ImageTest, ChainsOfKernelsStayInOrder) {
  const Program program = build(R"(
    #define P (int2)(get_global_id(0), get_global_id(1))
    kernel void bump(global uint* pixels) { pixels[P.x + 8 * P.y] += 1; }
    kernel void pass(image2d_t from, write_only image2d_t to) {
      write_imageui(to, P, read_imageui(from, P) + 1);
    })");
  const std::size_t offset =
      query<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
  const auto parent = zeros<char>(offset + 128);
  const cl_buffer_region tail{offset, 128};
  const auto pixels =
      create<Memory>(clCreateSubBuffer, parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &tail);
  cl_image_desc descriptor = kPlain2d.descriptor();
  const Memory own = image(descriptor, kRedUint);
  descriptor.buffer = pixels;
  const Memory view = image(descriptor, kRedUint);
  EXPECT_EQ(query<cl_mem>(clGetImageInfo, view, CL_IMAGE_BUFFER), pixels.get());

  const Kernel bump = kernel(program, "bump");
  const Kernel pass = kernel(program, "pass");
  for (int round = 0; round < 100; ++round) {
    launch(bump, kPlain2d.range(), pixels);
    launch(pass, kPlain2d.range(), view, own);
    launch(pass, kPlain2d.range(), own, view);
  }
  EXPECT_EQ(contents<cl_uint>(view, kPlain2d.region), std::vector<cl_uint>(32, 300));
}

class ImagesOnAllDevices : public ImageTest {
 public:
  ImagesOnAllDevices() : ImageTest(devices()) {}
};

TEST_F(ImagesOnAllDevices, FollowTheirCommands) {
  if (devices().size() < 2) GTEST_SKIP() << "This test needs two devices.";
  const Queue other = makeQueue(0, devices().back());
  for (const ImageKind& kind : {kBuffer1d, kArray1d, kPlain3d}) {
    auto values = counting<cl_uint>(kind.pixels());
    const Memory shared = imageOf(kind, kRedUint, values);
    const cl_uint color[] = {values[0] = 55, 0, 0, 0};
    check(clEnqueueFillImage(other, shared, color, kCorner.data(), Triple{1, 1, 1}.data(), 0,
                             nullptr, nullptr));
    check(clFinish(other));
    EXPECT_EQ(contents<cl_uint>(shared, kind.region), values) << kind.name;
  }
}

}  // namespace
}  // namespace cuttle::test
