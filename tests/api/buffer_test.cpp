#include <cstring>
#include <random>
#include <set>

#include "api/api_test.h"

namespace cuttle::test {
namespace {

using BufferTest = ApiTest;
using Triple = std::array<std::size_t, 3>;

TEST_F(BufferTest, RefusesBadFlagsSizesAndPointers) {
  int host = 0;
  const auto status = [&](cl_mem_flags flags, std::size_t size, void* pointer) {
    return statusOf(clCreateBuffer, context, flags, size, pointer);
  };
  EXPECT_EQ(status(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(status(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 4, &host), CL_INVALID_VALUE);
  EXPECT_EQ(status(0, 0, nullptr), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(status(0, SIZE_MAX, nullptr), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(status(0, 4, &host), CL_INVALID_HOST_PTR);
  EXPECT_EQ(status(CL_MEM_COPY_HOST_PTR, 4, nullptr), CL_INVALID_HOST_PTR);
}

TEST_F(BufferTest, NamesTheNumbersOfAnAccessPastTheEnd) {
  const auto values = zeros<int>(4);
  std::array<int, 4> host{};
  const auto status = [&](std::size_t offset, std::size_t size) {
    return clEnqueueReadBuffer(queue, values, CL_TRUE, offset, size, host.data(), 0, nullptr,
                               nullptr);
  };
  EXPECT_EQ(status(8, 12), CL_INVALID_VALUE);
  EXPECT_THAT(lastError(), HasSubstr("12 bytes at offset 8 pass the end of a buffer of 16 bytes"));
  EXPECT_EQ(status(8, SIZE_MAX - 3), CL_INVALID_VALUE);
  EXPECT_EQ(status(16, 0), CL_SUCCESS);
}

TEST_F(BufferTest, FillsWithEveryPatternSize) {
  const auto pattern = countingUp<cl_uchar>(128, 1);
  for (std::size_t size = 1; size <= 128; size *= 2) {
    const auto bytes = zeros<cl_uchar>(size * 5);
    check(clEnqueueFillBuffer(queue, bytes, pattern.data(), size, size, size * 3, 0, nullptr,
                              nullptr));
    std::vector<cl_uchar> expected(size * 5);
    for (std::size_t i = size; i < size * 4; ++i) expected[i] = pattern[i % size];
    EXPECT_EQ(read(bytes), expected) << size;
  }
  EXPECT_EQ(
      clEnqueueFillBuffer(queue, zeros<int>(3), pattern.data(), 3, 0, 12, 0, nullptr, nullptr),
      CL_INVALID_VALUE);
}

TEST_F(BufferTest, SubBuffersShareTheirParentsBytes) {
  const auto whole = zeros<int>(256);
  const auto upper = part(whole, 128, 4);
  run(shared("add"), {4}, upper, 7);
  std::vector<int> expected(256);
  std::fill_n(expected.begin() + 128, 4, 7);
  EXPECT_EQ(read(whole), expected);
  EXPECT_EQ(query<std::size_t>(clGetMemObjectInfo, upper, CL_MEM_OFFSET), 512);
  EXPECT_EQ(clEnqueueCopyBuffer(queue, whole, upper, 508, 0, 8, 0, nullptr, nullptr),
            CL_MEM_COPY_OVERLAP);
}

TEST_F(BufferTest, SubBuffersCannotAllowMoreThanTheirParent) {
  const auto whole = buffer(std::vector<int>(256), CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY);
  const auto status = [&](cl_mem_flags flags, cl_buffer_region region) {
    return statusOf(clCreateSubBuffer, whole, flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
  };
  EXPECT_EQ(status(CL_MEM_READ_WRITE, {0, 4}), CL_INVALID_VALUE);
  EXPECT_EQ(status(CL_MEM_HOST_WRITE_ONLY, {0, 4}), CL_INVALID_VALUE);
  EXPECT_EQ(status(0, {4, 4}), CL_MISALIGNED_SUB_BUFFER_OFFSET);
  EXPECT_EQ(status(0, {1024, 4}), CL_INVALID_VALUE);
  const auto inherited = part(whole, 0, 1);
  const int one = 1;
  EXPECT_EQ(clEnqueueWriteBuffer(queue, inherited, CL_TRUE, 0, 4, &one, 0, nullptr, nullptr),
            CL_INVALID_OPERATION);
  EXPECT_THAT(read(inherited), ElementsAre(0));
}

TEST_F(BufferTest, MovesRectanglesBetweenDifferentPitches) {
  const auto source = countingUp<cl_uchar>(60);
  const auto bytes = zeros<cl_uchar>(64);
  const Triple hostOrigin{1, 1, 0}, origin{2, 0, 1}, region{2, 2, 2}, start{};
  check(clEnqueueWriteBufferRect(queue, bytes, CL_FALSE, origin.data(), hostOrigin.data(),
                                 region.data(), 4, 16, 5, 21, source.data(), 0, nullptr, nullptr));
  std::vector<cl_uchar> tight(8);
  check(clEnqueueReadBufferRect(queue, bytes, CL_TRUE, origin.data(), start.data(), region.data(),
                                4, 16, 0, 0, tight.data(), 0, nullptr, nullptr));
  EXPECT_THAT(tight, ElementsAre(6, 7, 11, 12, 27, 28, 32, 33));
  EXPECT_EQ(read(bytes)[16 + 4 + 2], 11);
}

TEST_F(BufferTest, FindsExactlyTheRectanglesThatOverlap) {
  const auto bytes = zeros<cl_uchar>(512);
  std::mt19937 random(1);
  for (int round = 0; round < 400; ++round) {
    const Triple region{1 + random() % 4, 1 + random() % 3, 1 + random() % 3};
    const std::size_t row = region[0] + random() % 5;
    const std::size_t slice = row * (region[1] + random() % 3);
    const Triple from{random() % 60, 0, 0}, to{random() % 60, 0, 0};
    std::set<std::size_t> touched;
    const std::size_t count = region[0] * region[1] * region[2];
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t offset =
          i % region[0] + i / region[0] % region[1] * row + i / region[0] / region[1] * slice;
      touched.insert({from[0] + offset, to[0] + offset});
    }
    ASSERT_EQ(clEnqueueCopyBufferRect(queue, bytes, bytes, from.data(), to.data(), region.data(),
                                      row, slice, row, slice, 0, nullptr, nullptr),
              touched.size() == 2 * count ? CL_SUCCESS : CL_MEM_COPY_OVERLAP)
        << round;
  }
}

TEST_F(BufferTest, RefusesARectangleWhosePitchOverflows) {
  const Triple origin{}, region{1, 3, 1};
  char host = 0;
  EXPECT_EQ(
      clEnqueueReadBufferRect(queue, zeros<int>(4), CL_TRUE, origin.data(), origin.data(),
                              region.data(), SIZE_MAX / 2 + 1, 0, 0, 0, &host, 0, nullptr, nullptr),
      CL_INVALID_VALUE);
}

TEST_F(BufferTest, MapsShowTheDevicesBytesAndWriteBackOnlyTheirOwn) {
  // The second is so large that a small map gets staging of its own.
  for (const std::size_t count : {64, 1 << 19}) {
    for (const cl_mem_flags flags : {0, CL_MEM_ALLOC_HOST_PTR}) {
      auto expected = countingUp(count);
      const auto values = buffer(expected, flags);
      int* written = map(queue, values, CL_MAP_READ | CL_MAP_WRITE, 10, 2);
      int* seen = map(queue, values, CL_MAP_READ, 20, 2);
      EXPECT_EQ(query<cl_uint>(clGetMemObjectInfo, values, CL_MEM_MAP_COUNT), 2);
      EXPECT_EQ(seen[1], 21);
      written[1] = expected[11] = -written[0];
      check(clEnqueueUnmapMemObject(queue, values, seen, 0, nullptr, nullptr));
      check(clEnqueueUnmapMemObject(queue, values, written, 0, nullptr, nullptr));
      EXPECT_EQ(clEnqueueUnmapMemObject(queue, values, written, 0, nullptr, nullptr),
                CL_INVALID_VALUE);
      EXPECT_EQ(read(values), expected);
    }
  }
}

TEST_F(BufferTest, AFailedUnmapLeavesTheMapping) {
  const auto values = zeros<int>(1);
  int* mapped = map(queue, values, CL_MAP_WRITE_INVALIDATE_REGION, 0, 1);
  *mapped = 5;
  EXPECT_EQ(clEnqueueUnmapMemObject(queue, values, mapped, 1, nullptr, nullptr),
            CL_INVALID_EVENT_WAIT_LIST);
  check(clEnqueueUnmapMemObject(queue, values, mapped, 0, nullptr, nullptr));
  EXPECT_THAT(read(values), ElementsAre(5));
}

TEST_F(BufferTest, UsedHostMemoryIsReadAtFirstUseAndMappedInPlace) {
  std::vector<int> host(4);
  const Buffer<int> values{
      create<Memory>(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 16, host.data()), 4};
  std::ranges::fill(host, 1);
  launch(shared("add"), {4}, values, 2);
  int* mapped = map(queue, values, CL_MAP_READ, 1, 3);
  EXPECT_EQ(mapped, &host[1]);
  EXPECT_THAT(host, ElementsAre(1, 3, 3, 3));
  check(clEnqueueUnmapMemObject(queue, values, mapped, 0, nullptr, nullptr));
}

TEST_F(BufferTest, NvidiasBuffersOnTheHostWorkInKernels) {
  using Create = cl_mem (*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
  const auto createNv = reinterpret_cast<Create>(
      clGetExtensionFunctionAddressForPlatform(platform(), "clCreateBufferNV"));
  for (const cl_bitfield location : {1, 2}) {
    auto host = countingUp(2);
    const Buffer<int> values{
        create<Memory>(createNv, context, CL_MEM_COPY_HOST_PTR, location, 8, host.data()), 2};
    run(shared("add"), {2}, values, 5);
    EXPECT_THAT(read(values), ElementsAre(5, 6));
  }
  EXPECT_EQ(statusOf(createNv, context, 0, 4, 8, nullptr), CL_INVALID_VALUE);
}

TEST_F(BufferTest, KernelsTakeDeviceAddresses) {
  const std::array<cl_mem_properties, 3> addressed{CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE, 0};
  const Buffer<int> values{
      create<Memory>(clCreateBufferWithProperties, context, addressed.data(), 0, 16, nullptr), 4};
  write(values, {0, 0, 0, 0});
  auto address = query<cl_ulong>(clGetMemObjectInfo, values, CL_MEM_DEVICE_ADDRESS_EXT);

  const Kernel add = shared("add");
  check(EXTENSION(clSetKernelArgDevicePointerEXT)(add, 0, address + 8));
  setArgument(add, 1, 3);
  check(enqueue(queue, add, {2}));
  const Kernel follow = shared("follow");
  check(clSetKernelExecInfo(follow, CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, sizeof address, &address));
  launch(follow, {1}, buffer<cl_ulong>({address}), 9);
  EXPECT_THAT(read(values), ElementsAre(9, 0, 3, 3));
  EXPECT_EQ(clGetMemObjectInfo(zeros<int>(1), CL_MEM_DEVICE_ADDRESS_EXT, 8, &address, nullptr),
            CL_INVALID_OPERATION);
}

}  // namespace
}  // namespace cuttle::test
