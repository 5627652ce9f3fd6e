#ifndef CUTTLE_CL_CUTTLE_H
#define CUTTLE_CL_CUTTLE_H

/* The extension cl_cuttle_cuda_interop: OpenCL and CUDA in one process, without copies.
 *
 * Get each function from clGetExtensionFunctionAddressForPlatform. Cuttle works in each device's
 * primary CUDA context, as the CUDA runtime does. This header is C, and needs none of CUDA's. */

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming) */

#define CL_CUTTLE_CUDA_INTEROP_EXTENSION_NAME "cl_cuttle_cuda_interop"

/* A CUdeviceptr. */
typedef cl_ulong cl_device_pointer_cuttle;

/* Both CUstream and cudaStream_t point to this. */
struct CUstream_st;

/* The bytes that the device has left. It first gives CUDA back the memory that Cuttle keeps for
 * reuse, waiting for any commands that still use that. */
typedef cl_int(CL_API_CALL* clGetDeviceFreeMemoryCUTTLE_fn)(cl_device_id device, cl_ulong* bytes);

typedef struct cl_kernel_resources_cuttle {
  cl_uint registers;   /* Of a work-item. */
  cl_uint spill_bytes; /* Of a work-item, outside registers: spills, and private arrays. */
  cl_uint local_bytes; /* Of a work-group, with the local arguments that are set. */
  cl_uint group_size;
  cl_uint occupancy_percent; /* Resident warps at that size, of the most that fit. */
} cl_kernel_resources_cuttle;

/* What a kernel's generic code takes. A group size of 0 asks for the required size, or else the
 * smallest with the best occupancy. The device may be null if the kernel has only one. */
typedef cl_int(CL_API_CALL* clGetKernelResourcesCUTTLE_fn)(cl_kernel kernel, cl_device_id device,
                                                           size_t group_size,
                                                           cl_kernel_resources_cuttle* resources);

/* A buffer's address on a device, which is valid as long as the buffer; for one from OpenGL, until
 * its release command. In a context of several devices this call also moves the bytes there. */
typedef cl_int(CL_API_CALL* clGetBufferPointerCUTTLE_fn)(cl_mem buffer, cl_device_id device,
                                                         cl_device_pointer_cuttle* pointer);

/* A buffer over device or managed memory that the caller owns, on a device of the context. The
 * memory must outlive the buffer and its commands; a destructor callback tells when they are over.
 * The flags may limit access, and may not name a host pointer. */
typedef cl_mem(CL_API_CALL* clCreateBufferFromPointerCUTTLE_fn)(cl_context context,
                                                                cl_mem_flags flags,
                                                                cl_device_pointer_cuttle pointer,
                                                                size_t size, cl_int* errcode_ret);

/* Puts CUDA work into `stream`, and returns 0; anything else fails the command. The device's
 * context is current, and `pointers` has the address of each buffer that was listed. It must not
 * call OpenCL, capture the stream, or keep it. */
typedef cl_int(CL_CALLBACK* cl_cuda_work_cuttle)(struct CUstream_st* stream,
                                                 const cl_device_pointer_cuttle* pointers,
                                                 void* user_data);

/* A command of the caller's CUDA work, ordered like any other in the queue. `work` runs before this
 * call returns, on its thread. It runs later if the command is behind a user event, on the thread
 * that sets the event, or behind a semaphore wait that was enqueued before its signal, on a thread
 * of Cuttle's. The command's type is CL_COMMAND_NATIVE_KERNEL. */
typedef cl_int(CL_API_CALL* clEnqueueCudaWorkCUTTLE_fn)(cl_command_queue queue,
                                                        cl_cuda_work_cuttle work, void* user_data,
                                                        cl_uint num_buffers, const cl_mem* buffers,
                                                        cl_uint num_events_in_wait_list,
                                                        const cl_event* event_wait_list,
                                                        cl_event* event);

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
