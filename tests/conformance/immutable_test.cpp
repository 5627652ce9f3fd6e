#include "images/image_test.h"

namespace cuttle::test {
namespace {

class Immutable : public ImageTest {
 protected:
  std::vector<cl_uint> values = counting<cl_uint>(kPlain2d.pixels());
  Buffer<cl_uint> frozen = buffer(values, CL_MEM_IMMUTABLE_EXT);
  Buffer<cl_uint> plain = zeros<cl_uint>(values.size());
  Memory frozenImage = image(kPlain2d.descriptor(), kRedUint,
                             CL_MEM_IMMUTABLE_EXT | CL_MEM_COPY_HOST_PTR, values.data());
};

TEST_F(Immutable, NeedsContentsAndNoWriteFlag) {
  EXPECT_EQ(statusOf(clCreateBuffer, context, CL_MEM_IMMUTABLE_EXT, 4, nullptr), CL_INVALID_VALUE);
  const cl_buffer_region first{0, 4};
  for (const cl_mem_flags flag : {CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY, CL_MEM_HOST_WRITE_ONLY}) {
    EXPECT_EQ(statusOf(clCreateBuffer, context, CL_MEM_IMMUTABLE_EXT | CL_MEM_USE_HOST_PTR | flag,
                       4, values.data()),
              CL_INVALID_VALUE);
    EXPECT_EQ(statusOf(clCreateSubBuffer, frozen, flag, CL_BUFFER_CREATE_TYPE_REGION, &first),
              CL_INVALID_VALUE);
  }
}

TEST_F(Immutable, RefusesCommandsThatWrite) {
  const cl_buffer_region first{0, 4};
  const auto part =
      create<Memory>(clCreateSubBuffer, frozen, 0, CL_BUFFER_CREATE_TYPE_REGION, &first);
  const Memory plainImage = imageOf(kPlain2d, kRedUint, values);
  const std::size_t* corner = kCorner.data();
  const std::size_t* all = kPlain2d.region.data();
  const auto expectRefused = [&](auto function, auto... arguments) {
    EXPECT_EQ(function(queue, arguments..., 0, nullptr, nullptr), CL_INVALID_OPERATION);
  };
  for (cl_mem target : {frozen.get(), part.get()}) {
    expectRefused(clEnqueueWriteBuffer, target, CL_TRUE, 0, 4, values.data());
    expectRefused(clEnqueueFillBuffer, target, values.data(), 4, 0, 4);
    expectRefused(clEnqueueCopyBuffer, plain.get(), target, 0, 0, 4);
    EXPECT_EQ(statusOf(clEnqueueMapBuffer, queue, target, CL_TRUE, CL_MAP_WRITE, 0, 4, 0, nullptr,
                       nullptr),
              CL_INVALID_OPERATION);
  }
  expectRefused(clEnqueueCopyImageToBuffer, plainImage.get(), frozen.get(), corner, all, 0);
  expectRefused(clEnqueueCopyBufferToImage, plain.get(), frozenImage.get(), 0, corner, all);
  expectRefused(clEnqueueCopyImage, plainImage.get(), frozenImage.get(), corner, corner, all);
  expectRefused(clEnqueueFillImage, frozenImage.get(), values.data(), corner, all);
  EXPECT_EQ(read(frozen), values);
  EXPECT_EQ(contents<cl_uint>(frozenImage, kPlain2d.region), values);
}

TEST_F(Immutable, IsOnlyAnArgumentThatIsRead) {
  const Kernel copy = kernel(R"(
    kernel void k(global uint* to, global const uint* from) {
      to[get_global_id(0)] = from[get_global_id(0)];
    })");
  EXPECT_EQ(clSetKernelArg(copy, 0, sizeof(cl_mem), frozen.address()), CL_INVALID_ARG_VALUE);
  run(copy, {values.size()}, plain, frozen);
  EXPECT_EQ(read(plain), values);

  const Kernel paint =
      kernel("kernel void k(write_only image2d_t to, read_only image2d_t from) {}");
  EXPECT_EQ(clSetKernelArg(paint, 0, sizeof(cl_mem), frozenImage.address()), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(clSetKernelArg(paint, 1, sizeof(cl_mem), frozenImage.address()), CL_SUCCESS);
}

}  // namespace
}  // namespace cuttle::test
