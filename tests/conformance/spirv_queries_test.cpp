#include <gmock/gmock.h>

#include <spirv/unified1/spirv.hpp>

#include "support/opencl_test.h"

namespace cuttle::test {
namespace {

template <typename T>
std::vector<T> deviceList(cl_device_id device, cl_device_info key) {
  std::size_t bytes = 0;
  check(clGetDeviceInfo(device, key, 0, nullptr, &bytes));
  std::vector<T> items(bytes / sizeof(T));
  check(clGetDeviceInfo(device, key, bytes, static_cast<void*>(items.data()), nullptr));
  return items;
}

TEST_F(OpenClTest, ListsWhatSpirVMayUse) {
  using ::testing::Contains;
  using ::testing::StrEq;
  EXPECT_THAT(deviceList<const char*>(device, CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR),
              Contains(StrEq("OpenCL.std")));
  EXPECT_THAT(deviceList<const char*>(device, CL_DEVICE_SPIRV_EXTENSIONS_KHR),
              Contains(StrEq("SPV_KHR_linkonce_odr")));
  const auto capabilities = deviceList<spv::Capability>(device, CL_DEVICE_SPIRV_CAPABILITIES_KHR);
  EXPECT_THAT(capabilities, Contains(spv::CapabilityFloat16));
  EXPECT_THAT(capabilities, ::testing::Not(Contains(spv::CapabilityPipes)));
}

}  // namespace
}  // namespace cuttle::test
