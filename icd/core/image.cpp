#include "core/image.h"

namespace cuttle::icd {
namespace {

std::shared_ptr<DeviceImages> makeDeviceImages(const ImageLayout& layout, Buffer* buffer) {
  return std::make_shared<DeviceImages>(ImageDescription{.type = layout.shape.type,
                                                         .format = layout.format.get(),
                                                         .pixelBytes = layout.format.pixelBytes(),
                                                         .size = layout.shape.size,
                                                         .rowPitch = layout.pitches.row},
                                        buffer);
}

Pitches checkedImagePitches(const ImageLayout& layout, const cl_image_desc& descriptor,
                            bool hasData) {
  const Pitches given{descriptor.image_row_pitch,
                      layout.shape.hasSlices() ? descriptor.image_slice_pitch : 0};
  if (!hasData && (given.row != 0 || given.slice != 0)) {
    throw Error(CL_INVALID_IMAGE_DESCRIPTOR, "The image has a pitch, but no host pointer.");
  }
  const Pitches pitches =
      completePitches(given, layout.inBytes(layout.shape.size), CL_INVALID_IMAGE_DESCRIPTOR);
  if (pitches.row % layout.format.pixelBytes() != 0 || pitches.slice % pitches.row != 0) {
    throw Error(CL_INVALID_IMAGE_DESCRIPTOR,
                "Pitches of {} and {} bytes are not whole pixels and whole rows.", pitches.row,
                pitches.slice);
  }
  return pitches;
}

void requireFitsBuffer(const ImageLayout& layout, const Buffer& buffer) {
  if (layout.pitches.slice > buffer.size()) {
    throw Error(CL_INVALID_IMAGE_DESCRIPTOR, "The image needs {} bytes, and its buffer has {}.",
                layout.pitches.slice, buffer.size());
  }
  for (const Device* device : buffer.context().devices()) {
    const ImageLimits& limits = device->attributes().images;
    if (buffer.memoryOffset() % limits.baseAlignmentBytes != 0) {
      throw Error(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                  "The buffer of an image must start at a multiple of {} bytes, not at {}.",
                  limits.baseAlignmentBytes, buffer.memoryOffset());
    }
    if (layout.shape.hasRows() && layout.pitches.row % limits.pitchAlignmentBytes != 0) {
      throw Error(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                  "The row pitch of an image over a buffer must be a multiple of {}, not {}.",
                  limits.pitchAlignmentBytes, layout.pitches.row);
    }
  }
}

// Checks that the image can be made from `parent`, and returns its objects on the devices.
std::shared_ptr<DeviceImages> viewOf(MemoryObject& parent, ImageLayout& layout) {
  const cl_mem_object_type type = layout.shape.type;
  if (parent.isBuffer() &&
      (type == CL_MEM_OBJECT_IMAGE1D_BUFFER || type == CL_MEM_OBJECT_IMAGE2D)) {
    auto& buffer = static_cast<Buffer&>(parent);
    requireFitsBuffer(layout, buffer);
    return makeDeviceImages(layout, &buffer);
  }
  if (parent.description().type != CL_MEM_OBJECT_IMAGE2D ||
      static_cast<Image&>(parent).layout().shape != layout.shape) {
    throw Error(CL_INVALID_IMAGE_DESCRIPTOR,
                "An {} of this size cannot be made from the descriptor's memory object.",
                imageTypeName(type));
  }
  const auto& image = static_cast<Image&>(parent);
  if (!layout.format.canReinterpret(image.layout().format)) {
    throw Error(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                "An image made from another may change only between sRGB and linear, or depth "
                "and red.");
  }
  layout.pitches = image.layout().pitches;
  return image.deviceImages();
}

void requireWritableFormat(const ImageFormat& format, cl_int code) {
  if (!format.kernelsCanWrite()) throw Error(code, "Kernels cannot write to sRGB images.");
}

}  // namespace

Ref<Image> Image::create(Context& context, cl_mem_flags flags, const cl_image_format& format,
                         const cl_image_desc& descriptor, void* hostPointer,
                         std::vector<cl_mem_properties> properties, const ImageLender& lender) {
  checkMemoryFlags(flags);
  if (lender) checkBorrowingFlags(flags, hostPointer);
  const ImageShape shape(context, descriptor);
  ImageLayout layout{shape, ImageFormat(format, shape.type)};
  if ((flags & CL_MEM_WRITE_ONLY) != 0) {
    requireWritableFormat(layout.format, CL_IMAGE_FORMAT_NOT_SUPPORTED);
  }
  const bool hasParent =
      descriptor.mem_object != nullptr || shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
  if (hasParent && lender) {
    throw Error(CL_INVALID_IMAGE_DESCRIPTOR, "An imported image cannot be over a memory object.");
  }
  MemoryObject* parent =
      hasParent ? &unwrap<MemoryObject>(descriptor.mem_object, CL_INVALID_IMAGE_DESCRIPTOR)
                : nullptr;
  if (hasParent && &parent->context() != &context) {
    throw Error(CL_INVALID_IMAGE_DESCRIPTOR, "The descriptor's memory object has another context.");
  }
  if (hasParent && parent->isImmutable() && (flags & CL_MEM_IMMUTABLE_EXT) == 0) {
    throw Error(CL_INVALID_VALUE, "An image made from an immutable object must be immutable.");
  }
  const cl_mem_flags ownFlags = hasParent ? inheritFlags(flags, *parent) : flags;
  checkHostPointer(hasParent || lender ? flags & kHostPointerFlags : flags, hostPointer);
  layout.pitches =
      checkedImagePitches(layout, descriptor, hasParent || lender || hostPointer != nullptr);

  MemoryDescription description{.type = shape.type,
                                .flags = ownFlags == 0 ? CL_MEM_READ_WRITE : ownFlags,
                                .size = layout.pitches.slice * shape.size[2],
                                .properties = std::move(properties),
                                .parent = parent};
  std::shared_ptr<DeviceImages> images;
  if (hasParent) {
    images = viewOf(*parent, layout);
    description.hostPointer = parent->description().hostPointer;
    description.storage = parent->description().storage;
    description.range = parent->description().range;
    if (parent->isBuffer()) description.range.size = description.size;
  } else if (lender) {
    images = makeDeviceImages(layout, nullptr);
    auto [image, loan] = lender(images->description());
    images->adopt(loan->home(), std::move(image));
    description.range = {0, description.size};
    description.storage =
        std::make_shared<ImageStorage>(context, images, description.size, std::move(loan));
  } else {
    images = makeDeviceImages(layout, nullptr);
    if ((flags & CL_MEM_USE_HOST_PTR) != 0) description.hostPointer = hostPointer;
    description.range = {0, description.size};
    description.storage = std::make_shared<ImageStorage>(
        context, images, description.size, flags,
        HostRegion{hostPointer, layout.pitches.row, layout.pitches.slice});
  }
  return makeRef<Image>(context, std::move(description), layout, std::move(images));
}

void Image::requireUsableAs(const ArgumentInfo& argument) const {
  // A depth image has the geometry of a plain one, and a typedef hides the type.
  const std::string_view type = imageTypeName(layout_.shape.type);
  const std::string_view stem = type.substr(0, type.size() - std::size("_t") + 1);
  const std::string_view wanted = argument.typeName;
  const bool isBuiltInType =
      wanted.ends_with("_t") && (wanted.starts_with("image1d") || wanted.starts_with("image2d") ||
                                 wanted.starts_with("image3d"));
  if (isBuiltInType && wanted != type &&
      !(wanted.starts_with(stem) && wanted.substr(stem.size()) == "_depth_t")) {
    throw Error(CL_INVALID_ARG_VALUE, "Argument {} is an {}, and the image is an {}.",
                argument.name, wanted, type);
  }
  const bool reads = argument.access != CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
  const bool writes = argument.access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY ||
                      argument.access == CL_KERNEL_ARG_ACCESS_READ_WRITE;
  if ((reads && (flags() & CL_MEM_WRITE_ONLY) != 0) ||
      (writes && (flags() & kKernelsOnlyReadFlags) != 0)) {
    throw Error(CL_INVALID_ARG_VALUE, "The image's flags {:#x} forbid the access of argument {}.",
                flags(), argument.name);
  }
  if (writes) requireWritableFormat(layout_.format, CL_INVALID_ARG_VALUE);
}

MemorySpan Image::imageBuffer(Device& device) {
  if (buffer() == nullptr) return {};
  return {buffer()->memoryOn(device).get(), buffer()->memoryOffset(), size()};
}

Region Image::regionOn(Device& device, const Size3& origin) {
  if (buffer() == nullptr) return ImageRegion{imageOn(device), origin};
  return buffer()->regionOn(device, layout_.offsetOf(origin), layout_.pitches.row,
                            layout_.pitches.slice);
}

Mapping Image::planMapping(Device& device, const ImageBox& box, cl_map_flags flags) {
  Mapping mapping{.isWritten = flags != CL_MAP_READ,
                  .origin = box.origin,
                  .extent = layout_.inBytes(box.extent),
                  .rowPitch = layout_.pitches.row,
                  .slicePitch = layout_.pitches.slice};
  if (description().hostPointer != nullptr) {
    mapping.pointer =
        static_cast<std::byte*>(description().hostPointer) + layout_.offsetOf(box.origin);
    return mapping;
  }
  mapping.rowPitch = mapping.extent[0];
  mapping.slicePitch = mapping.rowPitch * mapping.extent[1];
  mapping.staging =
      device.backend().allocate(mapping.slicePitch * mapping.extent[2], MemoryKind::Pinned);
  mapping.pointer = reinterpret_cast<void*>(mapping.staging->address());
  return mapping;
}

Command Image::readInto(const Mapping& mapping, Device& device) {
  if (isMappedInPlace()) return Marker{};
  return Copy{regionOn(device, mapping.origin), hostSideOf(mapping), mapping.extent};
}

Command Image::writeBack(const Mapping& mapping, Device& device) {
  if (isMappedInPlace()) return Marker{};
  return Copy{hostSideOf(mapping), regionOn(device, mapping.origin), mapping.extent};
}

Image& unwrapImage(cl_mem handle) {
  auto& object = unwrap<MemoryObject>(handle);
  if (object.isBuffer())
    throw Error(CL_INVALID_MEM_OBJECT, "The object is a buffer, not an image.");
  return static_cast<Image&>(object);
}

}  // namespace cuttle::icd
