#pragma once

// The part of the CUDA driver that only sharing needs.

#include "driver.h"

// As in cudaGL.h, which would bring all of OpenGL's header with it.
extern "C" {
CUresult cuGLGetDevices_v2(unsigned* count, CUdevice* devices, unsigned capacity, int which);
CUresult cuGraphicsGLRegisterBuffer(CUgraphicsResource* resource, unsigned name, unsigned flags);
CUresult cuGraphicsGLRegisterImage(CUgraphicsResource* resource, unsigned name, unsigned target,
                                   unsigned flags);
}

// clang-format off
#define CUTTLE_INTEROP_SYMBOLS(X) \
  X(cuPointerGetAttributes) \
  X(cuImportExternalMemory) X(cuExternalMemoryGetMappedBuffer) \
  X(cuExternalMemoryGetMappedMipmappedArray) X(cuDestroyExternalMemory) \
  X(cuArrayGetMemoryRequirements) X(cuMipmappedArrayGetLevel) X(cuMipmappedArrayDestroy) \
  X(cuImportExternalSemaphore) X(cuSignalExternalSemaphoresAsync) \
  X(cuWaitExternalSemaphoresAsync) X(cuDestroyExternalSemaphore) \
  X(cuGLGetDevices_v2) X(cuGraphicsGLRegisterBuffer) X(cuGraphicsGLRegisterImage) \
  X(cuGraphicsUnregisterResource) X(cuGraphicsMapResources) X(cuGraphicsUnmapResources) \
  X(cuGraphicsResourceGetMappedPointer) X(cuGraphicsSubResourceGetMappedArray) \
  X(cuGraphicsResourceGetMappedMipmappedArray)
// clang-format on

namespace cuttle {

struct InteropDriver {
  // Throws CL_INVALID_OPERATION if the driver lacks one.
  InteropDriver();

#define CUTTLE_DECLARE(name) decltype(&::name) name = nullptr;
  CUTTLE_INTEROP_SYMBOLS(CUTTLE_DECLARE)
#undef CUTTLE_DECLARE
};

const InteropDriver& cudaInterop();

}  // namespace cuttle
