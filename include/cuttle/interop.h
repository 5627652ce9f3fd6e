#pragma once

// A device's ways to memory and semaphores that CUDA, OpenGL or Vulkan own. Failures throw Error.

#include <cuttle/device.h>

namespace cuttle {

// A binary semaphore. Its functions are for a NativeWork that lists it.
class ExternalSemaphore {
 public:
  virtual ~ExternalSemaphore() = default;
  virtual void signal(NativeStream stream) = 0;
  virtual void wait(NativeStream stream) = 0;
};

// A buffer, or one level of a texture or renderbuffer, by OpenGL's numbers.
struct GlObject {
  std::uint32_t name = 0;
  std::uint32_t target = 0;  // 0 for a buffer.
  std::uint32_t face = 0;    // Of a cube map.
  std::uint32_t level = 0;
};

// An OpenGL object that the device may use while it is mapped. Each mapping may move it. Dropping
// it waits for its commands.
class GlResource {
 public:
  virtual ~GlResource() = default;
  // One of the two is null.
  [[nodiscard]] virtual std::shared_ptr<Memory> memory() const = 0;
  [[nodiscard]] virtual std::shared_ptr<Image> image() const = 0;
  [[nodiscard]] virtual bool isMapped() const = 0;
};

class Interop {
 public:
  virtual ~Interop() = default;

  // Over CUDA memory that stays the application's, from `address` rounded down to 512. Null if it
  // is another device's. Throws CL_INVALID_VALUE unless the range is in one allocation.
  virtual std::shared_ptr<Memory> adopt(std::uint64_t address, std::size_t bytes) = 0;

  // These take an opaque file descriptor, and close it only if they succeed. They throw
  // CL_INVALID_VALUE if it is not one of this device's.
  virtual std::shared_ptr<Memory> importMemory(int file, std::size_t bytes) = 0;
  virtual std::shared_ptr<Image> importImage(int file, const ImageDescription& description) = 0;
  virtual std::shared_ptr<ExternalSemaphore> importSemaphore(int file) = 0;

  // The file descriptor of a new semaphore, which is not signalled.
  virtual bool canMakeSemaphores() = 0;
  virtual int makeSemaphore() = 0;

  // The rest, and dropping a GlResource, need the objects' OpenGL context to be current.
  virtual bool drawsCurrentGlContext() = 0;
  // A description makes it an image. An image in a buffer, with packed rows, is copied by each map
  // and unmap.
  virtual std::unique_ptr<GlResource> share(const GlObject& object,
                                            const ImageDescription& description) = 0;
  // Of resources that are not mapped. Later work in the stream follows earlier OpenGL commands.
  virtual void map(std::span<GlResource* const> resources, NativeStream stream) = 0;
  // Of mapped ones. Later OpenGL commands follow earlier work in the stream.
  virtual void unmap(std::span<GlResource* const> resources, NativeStream stream) = 0;
};

}  // namespace cuttle
