#include "core/platform.h"

#include "api/guard.h"
#include "api/identity.h"
#include "api/info.h"
#include "api/semaphore.h"

using namespace cuttle::icd;

namespace {

// Null means the only platform.
void checkPlatform(cl_platform_id platform) {
  if (platform != nullptr) unwrap<Platform>(platform);
}

InfoValue platformInfo(cl_platform_info key) {
  switch (key) {
    case CL_PLATFORM_PROFILE: return infoText("FULL_PROFILE");
    case CL_PLATFORM_VERSION: return infoText(platformVersion());
    case CL_PLATFORM_NUMERIC_VERSION: return info<cl_version>(kOpenClVersion);
    case CL_PLATFORM_NAME: return infoText(platformName());
    case CL_PLATFORM_VENDOR: return infoText(platformVendor());
    case CL_PLATFORM_EXTENSIONS: return infoText(joinNames(extensions()));
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION: return infoList(extensions());
    case CL_PLATFORM_HOST_TIMER_RESOLUTION: return info<cl_ulong>(1);
    case CL_PLATFORM_ICD_SUFFIX_KHR: return infoText("CUTTLE");
    case CL_PLATFORM_SEMAPHORE_TYPES_KHR:
      return info<cl_semaphore_type_khr>(CL_SEMAPHORE_TYPE_BINARY_KHR);
    case CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR:
      return info<cl_external_semaphore_handle_type_khr>(CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR);
    case CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR:
      return semaphoreExportTypes(Platform::devices());
    case CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR:
      return info<cl_external_memory_handle_type_khr>(CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR);
    default: throwUnknownQuery("platform", key);
  }
}

void checkOutputList(cl_uint capacity, const void* list, const cl_uint* countOut) {
  if (list != nullptr) checkFilledList(capacity, list, "output list");
  if (list == nullptr) notNull(countOut, "output count, like the output list,");
}

}  // namespace

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id* platforms, cl_uint* countOut) {
  return guard(nullptr, [&] {
    checkOutputList(capacity, platforms, countOut);
    if (platforms != nullptr) *platforms = Platform::instance().handle();
    if (countOut != nullptr) *countOut = 1;
  });
}

[[gnu::visibility("default")]] cl_int clIcdGetPlatformIDsKHR(cl_uint capacity,
                                                             cl_platform_id* platforms,
                                                             cl_uint* countOut) {
  return clGetPlatformIDs(capacity, platforms, countOut);
}

[[gnu::visibility("default")]] cl_int clGetPlatformInfo(cl_platform_id platform,
                                                        cl_platform_info key, size_t capacity,
                                                        void* out, size_t* sizeOut) {
  return guard(platform, [&] {
    checkPlatform(platform);
    platformInfo(key).copyTo(out, capacity, sizeOut);
  });
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id* devices, cl_uint* countOut) {
  // Loaders ask every platform for every type, so finding no CPU is not worth a line in the log.
  constexpr cl_device_type kOthers =
      CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
  const bool wantsOthers = type != 0 && (type & ~kOthers) == 0;
  const cl_int status = guard(platform, [&] {
    checkPlatform(platform);
    checkOutputList(capacity, devices, countOut);
    if (countOut != nullptr) *countOut = 0;
    if (wantsOthers) return;
    const auto found = Platform::devicesOfType(type);
    for (size_t i = 0; devices != nullptr && i < capacity && i < found.size(); ++i) {
      devices[i] = found[i]->handle();
    }
    if (countOut != nullptr) *countOut = found.size();
  });
  return status == CL_SUCCESS && wantsOthers ? CL_DEVICE_NOT_FOUND : status;
}

// Hints, which Cuttle need not follow: its compiler is not in this process.
cl_int clUnloadCompiler() { return CL_SUCCESS; }

cl_int clUnloadPlatformCompiler(cl_platform_id platform) {
  return guard(platform, [&] { unwrap<Platform>(platform); });
}
