#include "core/image.h"

#include "api/external_memory.h"
#include "api/guard.h"
#include "api/info.h"

namespace cuttle::icd {
namespace {

cl_mem createImageHandle(cl_context handle, const cl_mem_properties* properties, cl_mem_flags flags,
                         const cl_image_format* format, const cl_image_desc* descriptor,
                         void* hostPointer) {
  auto& context = unwrap<Context>(handle);
  const MemoryProperties given(context, properties);
  if (given.hasAddress) throw Error(CL_INVALID_PROPERTY, "An image has no device address.");
  notNull(format, "image format", CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  notNull(descriptor, "image descriptor", CL_INVALID_IMAGE_DESCRIPTOR);
  return toHandle(Image::create(context, flags, *format, *descriptor, hostPointer, given.list,
                                imageImporter(given)));
}

// OpenCL 1.1 had no descriptors, and so another code for a bad pitch.
cl_mem createLegacyImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                         const cl_image_desc& descriptor, void* hostPointer) try {
  return createImageHandle(context, nullptr, flags, format, &descriptor, hostPointer);
} catch (const Error& error) {
  if (error.code() != CL_INVALID_IMAGE_DESCRIPTOR) throw;
  throw Error(CL_INVALID_IMAGE_SIZE, "{}", error.what());
}

InfoValue imageInfo(const Image& image, cl_image_info key) {
  const auto& [shape, format, pitches] = image.layout();
  const Ref<MemoryObject>& parent = image.description().parent;
  switch (key) {
    case CL_IMAGE_FORMAT: return info<cl_image_format>(format.get());
    case CL_IMAGE_ELEMENT_SIZE: return info<size_t>(format.pixelBytes());
    case CL_IMAGE_ROW_PITCH: return info<size_t>(pitches.row);
    case CL_IMAGE_SLICE_PITCH: return info<size_t>(shape.hasSlices() ? pitches.slice : 0);
    case CL_IMAGE_WIDTH: return info<size_t>(shape.size[0]);
    case CL_IMAGE_HEIGHT: return info<size_t>(shape.hasRows() ? shape.size[1] : 0);
    case CL_IMAGE_DEPTH:
      return info<size_t>(shape.type == CL_MEM_OBJECT_IMAGE3D ? shape.size[2] : 0);
    case CL_IMAGE_ARRAY_SIZE: return info<size_t>(shape.isArray() ? shape.size[2] : 0);
    case CL_IMAGE_BUFFER:
      return info<cl_mem>(parent && parent->isBuffer() ? parent->handle() : nullptr);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES: return info<cl_uint>(0);
    default: throwUnknownQuery("image", key);
  }
}

}  // namespace
}  // namespace cuttle::icd

using namespace cuttle::icd;

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties* properties,
                                   cl_mem_flags flags, const cl_image_format* format,
                                   const cl_image_desc* descriptor, void* hostPointer,
                                   cl_int* status) {
  return guardResult(context, status, [&] {
    return createImageHandle(context, properties, flags, format, descriptor, hostPointer);
  });
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                     const cl_image_desc* descriptor, void* hostPointer, cl_int* status) {
  return guardResult(context, status, [&] {
    return createImageHandle(context, nullptr, flags, format, descriptor, hostPointer);
  });
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                       size_t width, size_t height, size_t rowPitch, void* hostPointer,
                       cl_int* status) {
  return guardResult(context, status, [&] {
    return createLegacyImage(context, flags, format,
                             {CL_MEM_OBJECT_IMAGE2D, width, height, 0, 0, rowPitch}, hostPointer);
  });
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                       size_t width, size_t height, size_t depth, size_t rowPitch,
                       size_t slicePitch, void* hostPointer, cl_int* status) {
  return guardResult(context, status, [&] {
    return createLegacyImage(context, flags, format,
                             {CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, rowPitch, slicePitch},
                             hostPointer);
  });
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                  cl_uint capacity, cl_image_format* out, cl_uint* countOut) {
  return guard(context, [&] {
    unwrap<Context>(context);
    checkMemoryFlags(flags & ~cl_mem_flags{CL_MEM_KERNEL_READ_AND_WRITE});
    imageTypeName(type);
    if (capacity == 0 && out != nullptr) {
      throw cuttle::Error(CL_INVALID_VALUE, "The list of formats has room for none.");
    }
    const auto formats = ImageFormat::supported(
        type, (flags & kKernelsOnlyReadFlags) == 0 || (flags & CL_MEM_KERNEL_READ_AND_WRITE) != 0);
    if (out != nullptr) {
      std::copy_n(formats.begin(), std::min<size_t>(capacity, formats.size()), out);
    }
    if (countOut != nullptr) *countOut = formats.size();
  });
}

cl_int clGetImageInfo(cl_mem image, cl_image_info key, size_t capacity, void* out,
                      size_t* sizeOut) {
  return guard(image, [&] { imageInfo(unwrapImage(image), key).copyTo(out, capacity, sizeOut); });
}
