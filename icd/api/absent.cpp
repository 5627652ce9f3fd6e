// The core entry points of optional features that Cuttle does not have. Each fails as the
// specification says for a device without the feature.

#include "api/guard.h"
#include "core/program.h"
#include "core/queue.h"

using namespace cuttle::icd;

namespace {

template <typename Subject>
cl_int refuse(typename Subject::Handle subject, cl_int code, const char* feature,
              cl_int* statusOut = nullptr, const char* function = __builtin_FUNCTION()) {
  const cl_int status = guard(
      subject,
      [&] {
        unwrap<Subject>(subject);
        throw cuttle::Error(code, "Cuttle has no {}.", feature);
      },
      function);
  if (statusOut != nullptr) *statusOut = status;
  return status;
}

}  // namespace

cl_int clCreateSubDevices(cl_device_id device, const cl_device_partition_property*, cl_uint,
                          cl_device_id*, cl_uint*) {
  return refuse<Device>(device, CL_INVALID_VALUE, "sub-devices");
}

cl_int clSetDefaultDeviceCommandQueue(cl_context context, cl_device_id, cl_command_queue) {
  return refuse<Context>(context, CL_INVALID_OPERATION, "device-side queues");
}

cl_mem clCreatePipe(cl_context context, cl_mem_flags, cl_uint, cl_uint, const cl_pipe_properties*,
                    cl_int* status) {
  refuse<Context>(context, CL_INVALID_OPERATION, "pipes", status);
  return nullptr;
}

cl_int clGetPipeInfo(cl_mem pipe, cl_pipe_info, size_t, void*, size_t*) {
  return refuse<MemoryObject>(pipe, CL_INVALID_MEM_OBJECT, "pipes");
}

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint, const cl_device_id*,
                                             const char*, cl_int* status) {
  refuse<Context>(context, CL_INVALID_VALUE, "built-in kernels", status);
  return nullptr;
}

cl_int clSetProgramReleaseCallback(cl_program program, void(CL_CALLBACK*)(cl_program, void*),
                                   void*) {
  return refuse<Program>(program, CL_INVALID_OPERATION, "destructors of program-scope variables");
}

cl_int clEnqueueNativeKernel(cl_command_queue queue, void(CL_CALLBACK*)(void*), void*, size_t,
                             cl_uint, const cl_mem*, const void**, cl_uint, const cl_event*,
                             cl_event*) {
  return refuse<Queue>(queue, CL_INVALID_OPERATION, "native kernels");
}
