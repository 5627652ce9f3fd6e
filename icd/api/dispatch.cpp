// How a loader and an application find the entry points.

#include <string_view>
#include <tuple>

#include "api/vendor_extensions.h"
#include "core/platform.h"

// clang-format off
#define CUTTLE_CORE_FUNCTIONS(X) \
  X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) \
  X(clCreateContext) X(clCreateContextFromType) X(clRetainContext) X(clReleaseContext) \
  X(clGetContextInfo) X(clCreateCommandQueue) X(clRetainCommandQueue) X(clReleaseCommandQueue) \
  X(clGetCommandQueueInfo) X(clSetCommandQueueProperty) X(clCreateBuffer) X(clCreateImage2D) \
  X(clCreateImage3D) X(clRetainMemObject) X(clReleaseMemObject) X(clGetSupportedImageFormats) \
  X(clGetMemObjectInfo) X(clGetImageInfo) X(clCreateSampler) X(clRetainSampler) \
  X(clReleaseSampler) X(clGetSamplerInfo) X(clCreateProgramWithSource) \
  X(clCreateProgramWithBinary) X(clRetainProgram) X(clReleaseProgram) X(clBuildProgram) \
  X(clUnloadCompiler) X(clGetProgramInfo) X(clGetProgramBuildInfo) X(clCreateKernel) \
  X(clCreateKernelsInProgram) X(clRetainKernel) X(clReleaseKernel) X(clSetKernelArg) \
  X(clGetKernelInfo) X(clGetKernelWorkGroupInfo) X(clWaitForEvents) X(clGetEventInfo) \
  X(clRetainEvent) X(clReleaseEvent) X(clGetEventProfilingInfo) X(clFlush) X(clFinish) \
  X(clEnqueueReadBuffer) X(clEnqueueWriteBuffer) X(clEnqueueCopyBuffer) X(clEnqueueReadImage) \
  X(clEnqueueWriteImage) X(clEnqueueCopyImage) X(clEnqueueCopyImageToBuffer) \
  X(clEnqueueCopyBufferToImage) X(clEnqueueMapBuffer) X(clEnqueueMapImage) \
  X(clEnqueueUnmapMemObject) X(clEnqueueNDRangeKernel) X(clEnqueueTask) X(clEnqueueNativeKernel) \
  X(clEnqueueMarker) X(clEnqueueWaitForEvents) X(clEnqueueBarrier) \
  X(clGetExtensionFunctionAddress) X(clSetEventCallback) X(clCreateSubBuffer) \
  X(clSetMemObjectDestructorCallback) X(clCreateUserEvent) X(clSetUserEventStatus) \
  X(clEnqueueReadBufferRect) X(clEnqueueWriteBufferRect) X(clEnqueueCopyBufferRect) \
  X(clCreateSubDevices) X(clRetainDevice) X(clReleaseDevice) X(clCreateImage) \
  X(clCreateProgramWithBuiltInKernels) X(clCompileProgram) X(clLinkProgram) \
  X(clUnloadPlatformCompiler) X(clGetKernelArgInfo) X(clEnqueueFillBuffer) X(clEnqueueFillImage) \
  X(clEnqueueMigrateMemObjects) X(clEnqueueMarkerWithWaitList) X(clEnqueueBarrierWithWaitList) \
  X(clGetExtensionFunctionAddressForPlatform) X(clCreateCommandQueueWithProperties) \
  X(clCreatePipe) X(clGetPipeInfo) X(clSVMAlloc) X(clSVMFree) X(clEnqueueSVMFree) \
  X(clEnqueueSVMMemcpy) X(clEnqueueSVMMemFill) X(clEnqueueSVMMap) X(clEnqueueSVMUnmap) \
  X(clCreateSamplerWithProperties) X(clSetKernelArgSVMPointer) X(clSetKernelExecInfo) \
  X(clCloneKernel) X(clCreateProgramWithIL) X(clEnqueueSVMMigrateMem) X(clGetDeviceAndHostTimer) \
  X(clGetHostTimer) X(clGetKernelSubGroupInfo) X(clSetDefaultDeviceCommandQueue) \
  X(clSetProgramReleaseCallback) X(clSetProgramSpecializationConstant) \
  X(clCreateBufferWithProperties) X(clCreateImageWithProperties) \
  X(clSetContextDestructorCallback)

#define CUTTLE_GL_FUNCTIONS(X) \
  X(clCreateFromGLBuffer) X(clCreateFromGLTexture) X(clCreateFromGLTexture2D) \
  X(clCreateFromGLTexture3D) X(clCreateFromGLRenderbuffer) X(clGetGLObjectInfo) \
  X(clGetGLTextureInfo) X(clEnqueueAcquireGLObjects) X(clEnqueueReleaseGLObjects) \
  X(clGetGLContextInfoKHR) X(clCreateEventFromGLsyncKHR)

// Of extensions that Cuttle does not list. The Direct3D entries are not functions on Linux.
#define CUTTLE_ABSENT_FUNCTIONS(X) \
  X(clCreateSubDevicesEXT) \
  X(clCreateFromEGLImageKHR) X(clEnqueueAcquireEGLObjectsKHR) X(clEnqueueReleaseEGLObjectsKHR) \
  X(clCreateEventFromEGLSyncKHR)

#define CUTTLE_EXTENSION_FUNCTIONS(X) \
  X(clCommandBarrierWithWaitListKHR) X(clCommandCopyBufferKHR) X(clCommandCopyBufferRectKHR) \
  X(clCommandCopyBufferToImageKHR) X(clCommandCopyImageKHR) X(clCommandCopyImageToBufferKHR) \
  X(clCommandFillBufferKHR) X(clCommandFillImageKHR) X(clCommandNDRangeKernelKHR) \
  X(clCommandSVMMemFillKHR) X(clCommandSVMMemcpyKHR) X(clCreateBufferNV) \
  X(clCreateCommandBufferKHR) X(clCreateSemaphoreWithPropertiesKHR) X(clEnqueueCommandBufferKHR) \
  X(clEnqueueSignalSemaphoresKHR) X(clEnqueueWaitSemaphoresKHR) X(clFinalizeCommandBufferKHR) \
  X(clGetCommandBufferInfoKHR) X(clGetKernelSuggestedLocalWorkSizeKHR) \
  X(clGetMutableCommandInfoKHR) X(clGetPlatformInfo) X(clGetSemaphoreInfoKHR) \
  X(clIcdGetPlatformIDsKHR) X(clReleaseCommandBufferKHR) X(clReleaseSemaphoreKHR) \
  X(clRetainCommandBufferKHR) X(clRetainSemaphoreKHR) X(clSetKernelArgDevicePointerEXT) \
  X(clUpdateMutableCommandsKHR) X(clGetSemaphoreHandleForTypeKHR) \
  X(clEnqueueAcquireExternalMemObjectsKHR) X(clEnqueueReleaseExternalMemObjectsKHR) \
  X(clGetDeviceFreeMemoryCUTTLE) X(clGetKernelResourcesCUTTLE) X(clGetBufferPointerCUTTLE) \
  X(clCreateBufferFromPointerCUTTLE) X(clEnqueueCudaWorkCUTTLE) X(clReImportSemaphoreSyncFdKHR)
// clang-format on

namespace cuttle::icd {
namespace {

// A function that returns a handle has its status last.
template <typename Result, typename... Args>
Result CL_API_CALL absentFunction([[maybe_unused]] Args... args) {
  if constexpr (std::is_pointer_v<Result>) {
    cl_int* status = std::get<sizeof...(Args) - 1>(std::tuple(args...));
    if (status != nullptr) *status = CL_INVALID_OPERATION;
    return nullptr;
  } else {
    return CL_INVALID_OPERATION;
  }
}

template <typename Result, typename... Args>
constexpr void markAbsent(Result(CL_API_CALL*& entry)(Args...)) {
  entry = &absentFunction<Result, Args...>;
}

constexpr cl_icd_dispatch makeDispatchTable() {
  cl_icd_dispatch table{};
#define CUTTLE_BIND(name) table.name = &::name;
  CUTTLE_CORE_FUNCTIONS(CUTTLE_BIND)
  CUTTLE_GL_FUNCTIONS(CUTTLE_BIND)
#undef CUTTLE_BIND
#define CUTTLE_BIND(name) markAbsent(table.name);
  CUTTLE_ABSENT_FUNCTIONS(CUTTLE_BIND)
#undef CUTTLE_BIND
  table.clRetainDeviceEXT = &::clRetainDevice;
  table.clReleaseDeviceEXT = &::clReleaseDevice;
  table.clGetKernelSubGroupInfoKHR = &::clGetKernelSubGroupInfo;
  return table;
}

void* extensionFunction(std::string_view wanted) {
#define CUTTLE_OFFER_AS(name, function) \
  if (wanted == #name) return reinterpret_cast<void*>(&::function);
#define CUTTLE_OFFER(name) CUTTLE_OFFER_AS(name, name)
  CUTTLE_EXTENSION_FUNCTIONS(CUTTLE_OFFER)
  CUTTLE_GL_FUNCTIONS(CUTTLE_OFFER)
  CUTTLE_OFFER_AS(clCreateCommandQueueWithPropertiesKHR, clCreateCommandQueueWithProperties)
  CUTTLE_OFFER_AS(clCreateProgramWithILKHR, clCreateProgramWithIL)
  CUTTLE_OFFER_AS(clGetKernelSubGroupInfoKHR, clGetKernelSubGroupInfo)
#undef CUTTLE_OFFER
#undef CUTTLE_OFFER_AS
  return nullptr;
}

}  // namespace

constinit const cl_icd_dispatch kDispatchTable = makeDispatchTable();

}  // namespace cuttle::icd

#undef CUTTLE_CORE_FUNCTIONS
#undef CUTTLE_GL_FUNCTIONS
#undef CUTTLE_ABSENT_FUNCTIONS
#undef CUTTLE_EXTENSION_FUNCTIONS

[[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* name) {
  return name != nullptr ? cuttle::icd::extensionFunction(name) : nullptr;
}

void* clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char* name) {
  const bool isOurs = cuttle::icd::tryUnwrap<cuttle::icd::Platform>(platform) != nullptr;
  return isOurs ? clGetExtensionFunctionAddress(name) : nullptr;
}
