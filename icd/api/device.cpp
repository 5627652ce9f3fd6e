#include <cuttle/language.h>

#include <algorithm>
#include <optional>

#include "api/guard.h"
#include "api/identity.h"
#include "api/info.h"
#include "api/semaphore.h"
#include "api/spirv_support.h"
#include "api/vendor_extensions.h"
#include "core/buffer.h"
#include "core/command_buffer.h"

using namespace cuttle::icd;
using cuttle::DeviceAttributes;

namespace {

using DeviceAnswer = std::optional<InfoValue>;

constexpr cl_uint kNewestSpirVMinor = 6;

std::vector<cl_name_version> intermediateLanguages() {
  std::vector<cl_name_version> versions;
  for (cl_uint minor = 0; minor <= kNewestSpirVMinor; ++minor) {
    versions.push_back(nameVersion("SPIR-V", CL_MAKE_VERSION(1, minor, 0)));
  }
  return versions;
}

std::string intermediateLanguageNames() {
  std::string names = "SPIR-V_1.0";
  for (cl_uint minor = 1; minor <= kNewestSpirVMinor; ++minor) {
    names += std::format(" SPIR-V_1.{}", minor);
  }
  return names;
}

template <typename Range, typename Describe>
InfoValue namedVersions(const Range& items, Describe describe) {
  std::vector<cl_name_version> entries(items.size());
  std::ranges::transform(items, entries.begin(), describe);
  return infoList(entries);
}

DeviceAnswer identityInfo(const DeviceAttributes& gpu, cl_device_info key) {
  switch (key) {
    case CL_DEVICE_TYPE: return info<cl_device_type>(CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_NAME: return infoText(gpu.name);
    case CL_DEVICE_VENDOR: return infoText(kGpuVendor);
    case CL_DEVICE_VENDOR_ID: return info<cl_uint>(0x10DE);
    case CL_DEVICE_PLATFORM: return info<cl_platform_id>(Platform::instance().handle());
    case CL_DEVICE_PROFILE: return infoText("FULL_PROFILE");
    case CL_DEVICE_VERSION: return infoText(deviceVersion());
    case CL_DEVICE_NUMERIC_VERSION: return info<cl_version>(kOpenClVersion);
    case CL_DRIVER_VERSION: return infoText(driverVersion());
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: return infoText("v0000-01-01-00");
    case CL_DEVICE_EXTENSIONS: return infoText(joinNames(extensions()));
    case CL_DEVICE_EXTENSIONS_WITH_VERSION: return infoList(extensions());
    case CL_DEVICE_AVAILABLE:
      return info<cl_bool>(gpu.computeMode != cuttle::ComputeMode::Prohibited);
    case CL_DEVICE_REFERENCE_COUNT: return info<cl_uint>(1);
    case CL_DEVICE_UUID_KHR: return infoList(gpu.uuid);
    case CL_DRIVER_UUID_KHR: {
      std::array<char, CL_UUID_SIZE_KHR> uuid{};
      std::string_view("cuttle " CUTTLE_VERSION).copy(uuid.data(), uuid.size());
      return infoList(uuid);
    }
    case CL_DEVICE_LUID_VALID_KHR: return info<cl_bool>(CL_FALSE);
    case CL_DEVICE_LUID_KHR: return info<std::array<cl_uchar, CL_LUID_SIZE_KHR>>({});
    case CL_DEVICE_NODE_MASK_KHR: return info<cl_uint>(0);
    case CL_DEVICE_PCI_BUS_INFO_KHR:
      return info<cl_device_pci_bus_info_khr>({gpu.pciDomain, gpu.pciBus, gpu.pciDevice, 0});
    default: return std::nullopt;
  }
}

DeviceAnswer executionInfo(const DeviceAttributes& gpu, cl_device_info key) {
  constexpr size_t kCudaParameterBytes = 4096;
  switch (key) {
    case CL_DEVICE_MAX_COMPUTE_UNITS: return info<cl_uint>(gpu.multiprocessors);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY: return info<cl_uint>(gpu.clockMegahertz);
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return info<cl_uint>(3);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return infoList(gpu.maxGroupShape);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return info<size_t>(gpu.maxGroupSize);
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return info<size_t>(gpu.warpSize);
    case CL_DEVICE_MAX_NUM_SUB_GROUPS: return info<cl_uint>(gpu.maxGroupSize / gpu.warpSize);
    case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
    case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT: return info<cl_bool>(CL_TRUE);
    case CL_DEVICE_MAX_PARAMETER_SIZE:
      return info<size_t>(kCudaParameterBytes - sizeof(cuttle::LaunchHeader));
    case CL_DEVICE_EXECUTION_CAPABILITIES: return info<cl_device_exec_capabilities>(CL_EXEC_KERNEL);
    case CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR:
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES: return info<cl_command_queue_properties>(kQueueFlags);
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION: return info<size_t>(1000);
    case CL_DEVICE_PRINTF_BUFFER_SIZE: return info<size_t>(cuttle::kPrintfBufferBytes);
    case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC: return info<cl_bool>(CL_TRUE);
    case CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR:
      return info<cl_device_command_buffer_capabilities_khr>(
          CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR |
          CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR);
    case CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR:
      return info<cl_command_queue_properties>(0);
    case CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR:
      return info<cl_mutable_dispatch_fields_khr>(kMutableFields);
    case CL_DEVICE_SEMAPHORE_TYPES_KHR:
      return info<cl_semaphore_type_khr>(CL_SEMAPHORE_TYPE_BINARY_KHR);
    default: return std::nullopt;
  }
}

DeviceAnswer deviceMemoryInfo(const Device& device, cl_device_info key) {
  const DeviceAttributes& gpu = device.attributes();
  switch (key) {
    case CL_DEVICE_ADDRESS_BITS: return info<cl_uint>(64);
    case CL_DEVICE_ENDIAN_LITTLE: return info<cl_bool>(CL_TRUE);
    case CL_DEVICE_GLOBAL_MEM_SIZE: return info<cl_ulong>(gpu.globalMemoryBytes);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return info<cl_ulong>(gpu.maxAllocationBytes);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return info<cl_uint>(cuttle::kBaseAlignmentBytes * 8);
    case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE: return info<cl_uint>(sizeof(cl_long16));
    case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE:
      return info<cl_device_mem_cache_type>(CL_READ_WRITE_CACHE);
    case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: return info<cl_uint>(128);
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: return info<cl_ulong>(gpu.cacheBytes);
    case CL_DEVICE_LOCAL_MEM_TYPE: return info<cl_device_local_mem_type>(CL_LOCAL);
    case CL_DEVICE_LOCAL_MEM_SIZE: return info<cl_ulong>(gpu.localMemoryBytes);
    // Constant arguments and program variables are global memory, and larger ones work too.
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return info<cl_ulong>(4 << 20);
    case CL_DEVICE_MAX_CONSTANT_ARGS: return info<cl_uint>(64);
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
    case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE: return info<size_t>(4 << 20);
    case CL_DEVICE_ERROR_CORRECTION_SUPPORT: return info<cl_bool>(gpu.hasErrorCorrection);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return info<cl_bool>(gpu.isIntegrated);
    case CL_DEVICE_SVM_CAPABILITIES:
      return info<cl_device_svm_capabilities>(device.svmCapabilities());
    case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT: return info<cl_uint>(0);
    default: return std::nullopt;
  }
}

DeviceAnswer imageLimitInfo(const cuttle::ImageLimits& limits, cl_device_info key) {
  switch (key) {
    case CL_DEVICE_IMAGE_SUPPORT: return info<cl_bool>(CL_TRUE);
    case CL_DEVICE_MAX_READ_IMAGE_ARGS: return info<cl_uint>(128);
    case CL_DEVICE_MAX_WRITE_IMAGE_ARGS:
    case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS: return info<cl_uint>(64);
    case CL_DEVICE_MAX_SAMPLERS: return info<cl_uint>(32);
    case CL_DEVICE_IMAGE2D_MAX_WIDTH: return info<size_t>(limits.width2d);
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT: return info<size_t>(limits.height2d);
    case CL_DEVICE_IMAGE3D_MAX_WIDTH: return info<size_t>(limits.size3d[0]);
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT: return info<size_t>(limits.size3d[1]);
    case CL_DEVICE_IMAGE3D_MAX_DEPTH: return info<size_t>(limits.size3d[2]);
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE: return info<size_t>(limits.bufferPixels);
    case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE: return info<size_t>(limits.layers);
    // These are in pixels, and the smallest pixel is a byte.
    case CL_DEVICE_IMAGE_PITCH_ALIGNMENT: return info<cl_uint>(limits.pitchAlignmentBytes);
    case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT: return info<cl_uint>(limits.baseAlignmentBytes);
    default: return std::nullopt;
  }
}

DeviceAnswer languageInfo(cl_device_info key) {
  constexpr cl_device_atomic_capabilities kAtomics =
      CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
      CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
      CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
  switch (key) {
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE:
    case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT:
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT: return info<cl_bool>(CL_TRUE);
    case CL_DEVICE_OPENCL_C_VERSION: return infoText("OpenCL C 1.2 ");
    case CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR: return info<cl_version>(CL_MAKE_VERSION(1, 2, 0));
    // That of -cl-std=CLC++. A cl_version has no room for 2021, which is accepted too.
    case CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT:
      return info<cl_version>(CL_MAKE_VERSION(1, 0, 0));
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
      return namedVersions(cuttle::kLanguageVersions,
                           [](cl_version version) { return nameVersion("OpenCL C", version); });
    case CL_DEVICE_OPENCL_C_FEATURES:
      return namedVersions(cuttle::kLanguageFeatures,
                           [](std::string_view name) { return nameVersion(name, kOpenClVersion); });
    case CL_DEVICE_IL_VERSION: return infoText(intermediateLanguageNames());
    case CL_DEVICE_ILS_WITH_VERSION: return infoList(intermediateLanguages());
    case CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR: return infoList(kSpirVInstructionSets);
    case CL_DEVICE_SPIRV_EXTENSIONS_KHR: return infoList(kSpirVExtensions);
    case CL_DEVICE_SPIRV_CAPABILITIES_KHR: return infoList(kSpirVCapabilities);
    case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES: return info<cl_device_atomic_capabilities>(kAtomics);
    case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
      return info<cl_device_atomic_capabilities>(kAtomics | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM);
    case CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR:
      return info<cl_device_kernel_clock_capabilities_khr>(
          CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR | CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR |
          CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR);
    default: return std::nullopt;
  }
}

DeviceAnswer arithmeticInfo(cl_device_info key) {
  constexpr cl_device_fp_config kIeee = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST |
                                        CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;
  switch (key) {
    case CL_DEVICE_SINGLE_FP_CONFIG:
      return info<cl_device_fp_config>(kIeee | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
    case CL_DEVICE_DOUBLE_FP_CONFIG:
    case CL_DEVICE_HALF_FP_CONFIG: return info<cl_device_fp_config>(kIeee);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE: return info<cl_uint>(1);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF: return info<cl_uint>(2);
    case CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT:
    case CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT:
    case CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT:
      return info<cl_device_fp_atomic_capabilities_ext>(
          CL_DEVICE_GLOBAL_FP_ATOMIC_LOAD_STORE_EXT | CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT |
          CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT | CL_DEVICE_LOCAL_FP_ATOMIC_LOAD_STORE_EXT |
          CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT | CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT);
    case CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR:
      return info<cl_device_integer_dot_product_capabilities_khr>(
          CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR |
          CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR);
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR:
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR:
      // dp4a takes any signs, but does not saturate.
      return info<cl_device_integer_dot_product_acceleration_properties_khr>(
          {CL_TRUE, CL_TRUE, CL_TRUE, CL_FALSE, CL_FALSE, CL_FALSE});
    default: return std::nullopt;
  }
}

DeviceAnswer vendorInfo(const DeviceAttributes& gpu, cl_device_info key) {
  switch (key) {
    case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV: return info<cl_uint>(gpu.capabilityMajor);
    case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV: return info<cl_uint>(gpu.capabilityMinor);
    case CL_DEVICE_REGISTERS_PER_BLOCK_NV: return info<cl_uint>(gpu.registersPerBlock);
    case CL_DEVICE_WARP_SIZE_NV: return info<cl_uint>(gpu.warpSize);
    case CL_DEVICE_GPU_OVERLAP_NV: return info<cl_bool>(gpu.copyEngines > 0);
    case CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV: return info<cl_bool>(gpu.hasKernelTimeout);
    case CL_DEVICE_INTEGRATED_MEMORY_NV: return info<cl_bool>(gpu.isIntegrated);
    case kDeviceCopyEngineCountNv: return info<cl_uint>(gpu.copyEngines);
    case kDevicePciBusNv: return info<cl_uint>(gpu.pciBus);
    case kDevicePciSlotNv: return info<cl_uint>(gpu.pciDevice << 3);  // Device and function.
    case kDevicePciDomainNv: return info<cl_uint>(gpu.pciDomain);
    default: return std::nullopt;
  }
}

DeviceAnswer sharingInfo(Device* device, cl_device_info key) {
  switch (key) {
    case CL_DEVICE_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR:
      return info<cl_external_semaphore_handle_type_khr>(CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR);
    case CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR: return semaphoreExportTypes({&device, 1});
    case CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR:
      return info<cl_external_memory_handle_type_khr>(CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR);
    case CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR:
      return InfoValue(nullptr, 0);
    default: return std::nullopt;
  }
}

// Sub-devices, built-in kernels, pipes and device-side queues.
DeviceAnswer absentFeatureInfo(cl_device_info key) {
  switch (key) {
    case CL_DEVICE_PARENT_DEVICE: return info<cl_device_id>(nullptr);
    case CL_DEVICE_PARTITION_PROPERTIES: return info<cl_device_partition_property>(0);
    case CL_DEVICE_PARTITION_TYPE:
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION: return InfoValue(nullptr, 0);
    case CL_DEVICE_BUILT_IN_KERNELS: return infoText("");
    case CL_DEVICE_PIPE_SUPPORT: return info<cl_bool>(CL_FALSE);
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
    case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES: return info<cl_bitfield>(0);
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
    case CL_DEVICE_MAX_PIPE_ARGS:
    case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS:
    case CL_DEVICE_PIPE_MAX_PACKET_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE:
    case CL_DEVICE_MAX_ON_DEVICE_QUEUES:
    case CL_DEVICE_MAX_ON_DEVICE_EVENTS: return info<cl_uint>(0);
    default: return std::nullopt;
  }
}

InfoValue deviceInfo(Device& device, cl_device_info key) {
  const DeviceAttributes& gpu = device.attributes();
  for (const DeviceAnswer& answer :
       {identityInfo(gpu, key), executionInfo(gpu, key), deviceMemoryInfo(device, key),
        imageLimitInfo(gpu.images, key), languageInfo(key), arithmeticInfo(key),
        vendorInfo(gpu, key), sharingInfo(&device, key), absentFeatureInfo(key)}) {
    if (answer) return *answer;
  }
  throwUnknownQuery("device", key);
}

}  // namespace

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info key, size_t capacity, void* out,
                       size_t* sizeOut) {
  return guard(device,
               [&] { deviceInfo(unwrap<Device>(device), key).copyTo(out, capacity, sizeOut); });
}

cl_int clRetainDevice(cl_device_id device) {
  return guard(device, [&] { unwrap<Device>(device); });
}

cl_int clReleaseDevice(cl_device_id device) {
  return guard(device, [&] { unwrap<Device>(device); });
}

cl_int clGetHostTimer(cl_device_id device, cl_ulong* hostTime) {
  return guard(device, [&] {
    const cl_ulong now = unwrap<Device>(device).backend().clock();
    *notNull(hostTime, "host timestamp") = now;
  });
}

cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong* deviceTime, cl_ulong* hostTime) {
  return guard(device, [&] {
    const cl_ulong now = unwrap<Device>(device).backend().clock();
    *notNull(deviceTime, "device timestamp") = *notNull(hostTime, "host timestamp") = now;
  });
}
