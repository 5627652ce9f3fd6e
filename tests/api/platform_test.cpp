#include <CL/cl_icd.h>
#include <dlfcn.h>

#include <cstring>

#include "api/api_test.h"

namespace cuttle::test {
namespace {

using PlatformTest = ApiTest;

TEST_F(PlatformTest, NamesItselfAndKeepsTheGpusVendor) {
  EXPECT_EQ(query<std::string>(clGetPlatformInfo, platform(), CL_PLATFORM_NAME), "Cuttle");
  EXPECT_EQ(query<std::string>(clGetDeviceInfo, device, CL_DEVICE_VENDOR), "NVIDIA Corporation");
  EXPECT_EQ(query<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_VENDOR_ID), 0x10DE);
  EXPECT_EQ(
      query<std::string>(clGetDeviceInfo, device, CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED),
      "v0000-01-01-00");
}

TEST_F(PlatformTest, GivesNvidiasStringsOnlyOnRequest) {
  setenv("CUTTLE_AS_NVIDIA", "1", 1);
  const auto vendor = query<std::string>(clGetPlatformInfo, platform(), CL_PLATFORM_VENDOR);
  const auto version = query<std::string>(clGetPlatformInfo, platform(), CL_PLATFORM_VERSION);
  unsetenv("CUTTLE_AS_NVIDIA");
  EXPECT_EQ(vendor, "NVIDIA Corporation");
  EXPECT_THAT(version, ::testing::StartsWith("OpenCL 3.0 CUDA 1"));
  EXPECT_NE(query<std::string>(clGetPlatformInfo, platform(), CL_PLATFORM_VENDOR), vendor);
}

TEST_F(PlatformTest, AnswersEveryCoreDeviceQuery) {
  for (cl_device_info key = CL_DEVICE_TYPE; key <= CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED;
       ++key) {
    std::size_t size = 0;
    EXPECT_EQ(clGetDeviceInfo(device, key, 0, nullptr, &size), CL_SUCCESS) << std::hex << key;
  }
}

TEST_F(PlatformTest, ListsTheSameExtensionsWithAndWithoutVersions) {
  std::string joined;
  for (const auto& entry : query<std::vector<cl_name_version>>(clGetDeviceInfo, device,
                                                               CL_DEVICE_EXTENSIONS_WITH_VERSION)) {
    joined += (joined.empty() ? "" : " ") + std::string(entry.name);
  }
  EXPECT_EQ(joined, query<std::string>(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS));
}

TEST_F(PlatformTest, AnswersTheVendorsQueries) {
  EXPECT_GE(query<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV), 7);
  EXPECT_EQ(query<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_WARP_SIZE_NV), 32);
  constexpr cl_device_info kPciBusNv = 0x4008;
  EXPECT_EQ(query<cl_device_pci_bus_info_khr>(clGetDeviceInfo, device, CL_DEVICE_PCI_BUS_INFO_KHR)
                .pci_bus,
            query<cl_uint>(clGetDeviceInfo, device, kPciBusNv));
  EXPECT_EQ(query<std::vector<cl_uchar>>(clGetDeviceInfo, device, CL_DEVICE_UUID_KHR).size(),
            CL_UUID_SIZE_KHR);
}

TEST_F(PlatformTest, HasOnlyGpus) {
  cl_uint count = 1;
  EXPECT_EQ(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_CPU, 0, nullptr, &count),
            CL_DEVICE_NOT_FOUND);
  EXPECT_EQ(count, 0);
  check(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_DEFAULT, 0, nullptr, &count));
  EXPECT_EQ(count, 1);
  EXPECT_EQ(clGetDeviceIDs(platform(), 0, 0, nullptr, &count), CL_INVALID_DEVICE_TYPE);
}

TEST_F(PlatformTest, LeavesOnlyDirect3dOutOfTheDispatchTable) {
  constexpr int kDirect3dEntries = 16;
  constexpr std::size_t kLastOfVersion3 = offsetof(cl_icd_dispatch, clSetContextDestructorCallback);
  std::array<void*, kLastOfVersion3 / sizeof(void*) + 1> entries{};
  std::memcpy(entries.data(), *reinterpret_cast<void* const*>(device), sizeof entries);
  EXPECT_EQ(std::ranges::count(entries, nullptr), kDirect3dEntries);
}

TEST_F(PlatformTest, ExportsOnlyWhatALoaderLooksUp) {
  void* library = dlopen((buildDirectory() / "lib/libcuttle.so").c_str(), RTLD_LAZY | RTLD_NOLOAD);
  ASSERT_NE(library, nullptr);
  EXPECT_NE(dlsym(library, "clIcdGetPlatformIDsKHR"), nullptr);
  EXPECT_EQ(dlsym(library, "clCreateContext"), nullptr);
  dlclose(library);
}

TEST_F(PlatformTest, RefusesAHandleOfTheWrongType) {
  EXPECT_EQ(clFinish(reinterpret_cast<cl_command_queue>(context.get())), CL_INVALID_COMMAND_QUEUE);
  EXPECT_THAT(lastError(), HasSubstr("clFinish: The command queue"));
  EXPECT_EQ(clRetainMemObject(reinterpret_cast<cl_mem>(queue.get())), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clEnqueueTask(queue, nullptr, 0, nullptr, nullptr), CL_INVALID_KERNEL);
}

TEST_F(PlatformTest, RefusesAnAnswerThatDoesNotFit) {
  cl_ushort small = 0;
  EXPECT_EQ(clGetContextInfo(context, CL_CONTEXT_NUM_DEVICES, sizeof small, &small, nullptr),
            CL_INVALID_VALUE);
  EXPECT_THAT(lastError(), HasSubstr("4 bytes, and there is room for 2"));
}

TEST_F(PlatformTest, RefusesBadProperties) {
  const std::array<cl_context_properties, 5> twice{CL_CONTEXT_INTEROP_USER_SYNC, 0,
                                                   CL_CONTEXT_INTEROP_USER_SYNC, 0, 0};
  EXPECT_EQ(statusOf(clCreateContext, twice.data(), 1, &device, nullptr, nullptr),
            CL_INVALID_PROPERTY);
  const std::array<cl_queue_properties, 3> priority{CL_QUEUE_PRIORITY_KHR, 3, 0};
  EXPECT_EQ(statusOf(clCreateCommandQueueWithProperties, context, device, priority.data()),
            CL_INVALID_VALUE);
  EXPECT_EQ(statusOf(clCreateCommandQueue, context, device, CL_QUEUE_ON_DEVICE),
            CL_INVALID_QUEUE_PROPERTIES);
}

TEST_F(PlatformTest, RunsWorkAtEveryPriority) {
  const auto values = zeros<int>(2);
  for (const int level : {CL_QUEUE_PRIORITY_HIGH_KHR, CL_QUEUE_PRIORITY_LOW_KHR}) {
    const std::vector<cl_queue_properties> list{CL_QUEUE_PRIORITY_KHR, cl_queue_properties(level),
                                                0};
    const auto ranked =
        create<Queue>(clCreateCommandQueueWithProperties, context, device, list.data());
    EXPECT_EQ(query<std::vector<cl_queue_properties>>(clGetCommandQueueInfo, ranked,
                                                      CL_QUEUE_PROPERTIES_ARRAY),
              list);
    fill(ranked, values, level);
    EXPECT_THAT(read(values, ranked), Each(level));
  }
}

TEST_F(PlatformTest, MakesAQueueThroughTheExtension) {
  const std::array<cl_queue_properties_khr, 3> list{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE,
                                                    0};
  const auto made =
      create<Queue>(EXTENSION(clCreateCommandQueueWithPropertiesKHR), context, device, list.data());
  EXPECT_EQ(query<cl_command_queue_properties>(clGetCommandQueueInfo, made, CL_QUEUE_PROPERTIES),
            CL_QUEUE_PROFILING_ENABLE);
}

TEST_F(PlatformTest, ReportsAbsentFeaturesAsAbsent) {
  EXPECT_FALSE(query<cl_bool>(clGetDeviceInfo, device, CL_DEVICE_PIPE_SUPPORT));
  EXPECT_EQ(statusOf(clCreatePipe, context, 0, 4, 4, nullptr), CL_INVALID_OPERATION);
  EXPECT_EQ(clSetDefaultDeviceCommandQueue(context, device, queue), CL_INVALID_OPERATION);
}

}  // namespace
}  // namespace cuttle::test
