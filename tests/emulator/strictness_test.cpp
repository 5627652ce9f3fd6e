#include <gmock/gmock.h>

#include <numeric>

#include "emulator/driver_test.h"

namespace cuttle::test {
namespace {

TEST_F(DriverTest, CallsNeedACurrentContext) {
  must(cuCtxSetCurrent(nullptr));
  CUdeviceptr address = 0;
  EXPECT_EQ(cuMemAlloc(&address, 4), CUDA_ERROR_INVALID_CONTEXT);
  EXPECT_EQ(cuModuleLoadData(&module, kDigitsPtx), CUDA_ERROR_INVALID_CONTEXT);
  EXPECT_EQ(cuStreamQuery(stream), CUDA_SUCCESS);
}

TEST_F(DriverTest, FreedThingsAreRefused) {
  const CUdeviceptr address = allocate(1024);
  EXPECT_EQ(cuMemFree(address + 512), CUDA_ERROR_INVALID_VALUE);
  must(cuMemFree(address));
  EXPECT_EQ(cuMemFree(address), CUDA_ERROR_INVALID_VALUE);
  must(cuModuleUnload(module));
  EXPECT_EQ(launch(append, stream, addressOf(pinned()), 1), CUDA_ERROR_INVALID_HANDLE);
  must(cuStreamDestroy(stream));
  EXPECT_EQ(cuStreamQuery(stream), CUDA_ERROR_INVALID_HANDLE);
}

TEST_F(DriverTest, LaunchesKeepToTheLimits) {
  struct __attribute__((packed)) {
    CUdeviceptr word = allocate(4);
    std::uint32_t digit = 1;
  } parameters;
  std::size_t size = sizeof parameters;
  std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, &parameters,
                             CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  const auto attempt = [&](unsigned gridY, unsigned blockX, unsigned blockZ, unsigned shared) {
    return cuLaunchKernel(exchange, 1, gridY, 1, blockX, 1, blockZ, shared, stream, nullptr,
                          extra.data());
  };
  EXPECT_EQ(attempt(1, 16, 64, 48 << 10), CUDA_SUCCESS);
  EXPECT_EQ(attempt(0, 1, 1, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(attempt(65536, 1, 1, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(attempt(1, 1, 65, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(attempt(1, 17, 64, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(attempt(1, 1, 1, 64 << 10), CUDA_ERROR_INVALID_VALUE);
  must(cuFuncSetAttribute(exchange, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 64 << 10));
  EXPECT_EQ(attempt(1, 1, 1, 64 << 10), CUDA_SUCCESS);
  EXPECT_EQ(cuFuncSetAttribute(exchange, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1 << 20),
            CUDA_ERROR_INVALID_VALUE);
}

TEST_F(DriverTest, CopiesAndFillsStayInsideAnAllocation) {
  const CUdeviceptr address = allocate(64);
  std::array<char, 65> host{};
  EXPECT_EQ(address % 512, 0);
  EXPECT_EQ(cuMemcpyAsync(address, addressOf(host.data()), 65, stream), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemsetD32Async(address + 2, 0, 1, stream), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemsetD32Async(address, 0, 17, stream), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(DriverTest, OrdinaryMemoryIsReadAndWrittenDuringTheCall) {
  const CUdeviceptr address = allocate(4);
  std::uint32_t value = 42;
  Gate gate;
  gate.block(stream);
  must(cuMemcpyAsync(address, addressOf(&value), 4, stream));
  value = 0;
  gate.open();
  must(cuMemcpyAsync(addressOf(&value), address, 4, stream));
  EXPECT_EQ(value, 42);
}

TEST_F(DriverTest, ABoxGoesThroughAnArray) {
  CUarray array = nullptr;
  CUDA_ARRAY3D_DESCRIPTOR shape{4, 4, 4, CU_AD_FORMAT_UNSIGNED_INT8, 1};
  must(cuArray3DCreate(&array, &shape));
  std::array<std::uint8_t, 64> all{};
  std::iota(all.begin(), all.end(), 0);
  const CUDA_MEMCPY3D write{.srcMemoryType = CU_MEMORYTYPE_HOST,
                            .srcHost = all.data(),
                            .srcPitch = 4,
                            .srcHeight = 4,
                            .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                            .dstArray = array,
                            .WidthInBytes = 4,
                            .Height = 4,
                            .Depth = 4};
  must(cuMemcpy3DAsync(&write, stream));
  std::array<std::uint8_t, 4> part{};
  CUDA_MEMCPY3D read{.srcXInBytes = 1,
                     .srcY = 2,
                     .srcZ = 2,
                     .srcMemoryType = CU_MEMORYTYPE_ARRAY,
                     .srcArray = array,
                     .dstMemoryType = CU_MEMORYTYPE_HOST,
                     .dstHost = part.data(),
                     .dstPitch = 2,
                     .dstHeight = 1,
                     .WidthInBytes = 2,
                     .Height = 1,
                     .Depth = 2};
  must(cuMemcpy3DAsync(&read, stream));
  EXPECT_THAT(part, ::testing::ElementsAre(41, 42, 57, 58));
  read.srcZ = 3;
  EXPECT_EQ(cuMemcpy3DAsync(&read, stream), CUDA_ERROR_INVALID_VALUE);

  CUsurfObject surface = 0;
  const CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_ARRAY, {.array = {array}}};
  EXPECT_EQ(cuSurfObjectCreate(&surface, &resource), CUDA_ERROR_INVALID_VALUE);
  shape.NumChannels = 3;
  EXPECT_EQ(cuArray3DCreate(&array, &shape), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(DriverTest, TexturesNeedAlignedMemory) {
  const CUdeviceptr address = allocate(4096);
  const auto attempt = [&](std::size_t offset, std::size_t pitch) {
    const CUDA_RESOURCE_DESC resource{
        CU_RESOURCE_TYPE_PITCH2D,
        {.pitch2D = {address + offset, CU_AD_FORMAT_FLOAT, 1, 8, 8, pitch}}};
    const CUDA_TEXTURE_DESC sampling{};
    CUtexObject texture = 0;
    return cuTexObjectCreate(&texture, &resource, &sampling, nullptr);
  };
  EXPECT_EQ(attempt(512, 64), CUDA_SUCCESS);
  EXPECT_EQ(attempt(256, 64), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(attempt(0, 48), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(DriverTest, LinkingChecksPtxAndMakesALoadableImage) {
  std::array<char, 512> log{};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size())};
  CUlinkState link = nullptr;
  const auto linkText = [&](std::string text) {
    must(cuLinkCreate(options.size(), options.data(), values.data(), &link));
    return cuLinkAddData(link, CU_JIT_INPUT_PTX, text.data(), text.size() + 1, "", 0, {}, {});
  };
  std::string broken = kDigitsPtx;
  EXPECT_EQ(linkText(broken.replace(broken.find("mad.lo"), 3, "frob")), CUDA_ERROR_INVALID_PTX);
  EXPECT_THAT(log.data(), ::testing::HasSubstr("frob"));

  must(linkText(kDigitsPtx));
  void* image = nullptr;
  std::size_t size = 0;
  must(cuLinkComplete(link, &image, &size));
  const std::string copy(static_cast<const char*>(image), size);
  must(cuLinkDestroy(link));
  must(cuModuleLoadData(&module, copy.data()));
  EXPECT_EQ(cuModuleGetFunction(&append, module, "append"), CUDA_SUCCESS);
  EXPECT_EQ(cuModuleGetFunction(&append, module, "absent"), CUDA_ERROR_NOT_FOUND);
}

}  // namespace
}  // namespace cuttle::test
