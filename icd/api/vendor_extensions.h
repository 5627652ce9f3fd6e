#pragma once

// The parts of NVIDIA's extensions that Khronos' headers leave out, and Cuttle's own functions.

#include <cuttle/cl_cuttle.h>

#include <type_traits>

namespace cuttle::icd {

inline constexpr cl_device_info kDeviceCopyEngineCountNv = 0x4007;
inline constexpr cl_device_info kDevicePciBusNv = 0x4008;
inline constexpr cl_device_info kDevicePciSlotNv = 0x4009;
inline constexpr cl_device_info kDevicePciDomainNv = 0x400A;

inline constexpr cl_bitfield kMemoryLocationHostNv = 1 << 0;
inline constexpr cl_bitfield kMemoryPinnedNv = 1 << 1;

}  // namespace cuttle::icd

extern "C" cl_mem clCreateBufferNV(cl_context context, cl_mem_flags flags, cl_bitfield vendorFlags,
                                   size_t size, void* hostPointer, cl_int* status);

std::remove_pointer_t<clGetDeviceFreeMemoryCUTTLE_fn> clGetDeviceFreeMemoryCUTTLE;
std::remove_pointer_t<clGetKernelResourcesCUTTLE_fn> clGetKernelResourcesCUTTLE;
std::remove_pointer_t<clGetBufferPointerCUTTLE_fn> clGetBufferPointerCUTTLE;
std::remove_pointer_t<clCreateBufferFromPointerCUTTLE_fn> clCreateBufferFromPointerCUTTLE;
std::remove_pointer_t<clEnqueueCudaWorkCUTTLE_fn> clEnqueueCudaWorkCUTTLE;
