#pragma once

// The device interface: all that the OpenCL layer knows of a GPU. Failures throw Error.

#include <cuttle/compiler.h>
#include <cuttle/device_attributes.h>
#include <cuttle/stream.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace cuttle {

class Interop;

enum class MemoryKind : std::uint8_t {
  Device,
  Pinned,  // Host memory that copies reach at full speed, also when named by a HostRegion.
  Shared,  // One address on the host and on every device: SVM.
};

// Of every allocation, and of where a sub-buffer starts, so that a texture can start there.
inline constexpr std::size_t kBaseAlignmentBytes = 512;

// Memory, images and kernels may be dropped while commands that use them are in flight.
class Memory {
 public:
  virtual ~Memory() = default;
  // A multiple of kBaseAlignmentBytes. For pinned and shared memory it is the host's address too.
  [[nodiscard]] virtual std::uint64_t address() const = 0;
  // The unfinished commands that use it, the last of each stream.
  [[nodiscard]] virtual std::vector<Milestone> users() const = 0;
};

struct ImageDescription {
  cl_mem_object_type type = 0;
  cl_image_format format{};
  std::size_t pixelBytes = 0;
  Size3 size{1, 1, 1};  // Pixels, rows, and slices or layers.
  // Set for an image over a buffer, which it keeps alive.
  std::shared_ptr<Memory> buffer;
  std::size_t offset = 0;
  std::size_t rowPitch = 0;
};

class Image {
 public:
  virtual ~Image() = default;
  [[nodiscard]] virtual std::vector<Milestone> users() const = 0;
};

struct KernelResources {
  std::size_t maxGroupSize = 0;
  std::size_t registers = 0;
  std::size_t privateBytes = 0;
  std::size_t localArrayBytes = 0;
};

// Its functions wait for the code that Program::kernel started to generate.
class Kernel {
 public:
  virtual ~Kernel() = default;
  [[nodiscard]] virtual const char* name() const = 0;
  virtual const KernelResources& resources() = 0;
  // The largest group that it can run at all. That may take other code, with fewer registers.
  virtual std::size_t groupSizeLimit() = 0;
  // The local size that the kernel sees when the program leaves it open.
  virtual Size3 chooseLocalSize(const NdRange& range, std::size_t localArgumentBytes) = 0;
  // False if the kernel provably leaves a buffer or image argument as it was.
  virtual bool mayWrite(std::uint32_t argument) = 0;
};

// An executable on one device, with its program-scope variables.
class Program {
 public:
  virtual ~Program() = default;
  // By its index in Module::kernels, the same object each time. Only in a small program does it
  // wait for the code.
  virtual std::shared_ptr<Kernel> kernel(std::size_t index) = 0;
  // What the assembler said, to add to the build log.
  [[nodiscard]] virtual std::string log() const = 0;
};

struct StreamOptions {
  bool profiling = false;  // Commands do not overlap, so that their times are their own.
  int priority = 0;        // -1 low, 0, 1 high.
};

class Device {
 public:
  virtual ~Device() = default;

  // These two need no CUDA context.
  [[nodiscard]] virtual const DeviceAttributes& attributes() const = 0;
  [[nodiscard]] virtual const Target& target() const = 0;

  // Makes the CUDA context, once. Throws CL_DEVICE_NOT_AVAILABLE. The rest call it as needed.
  virtual void open() = 0;

  virtual std::shared_ptr<Memory> allocate(std::size_t bytes, MemoryKind kind) = 0;
  virtual std::shared_ptr<Image> createImage(const ImageDescription& description) = 0;
  // Throws CL_BUILD_PROGRAM_FAILURE with the assembler's log, for bad inline PTX.
  virtual std::shared_ptr<Program> load(std::shared_ptr<const Module> executable) = 0;
  virtual std::shared_ptr<Stream> createStream(const StreamOptions& options) = 0;

  virtual Interop& interop() = 0;

  virtual std::size_t freeMemory() = 0;
  // Nanoseconds on the host's steady clock, to which the GPU's timestamps are converted.
  [[nodiscard]] virtual std::uint64_t clock() const = 0;
};

// Every GPU that CUDA shows; none if there is no usable driver. They live as long as the process.
std::span<Device* const> devices();

// Why devices() is empty, as a sentence that says what to do.
std::string whyNoDevices();

}  // namespace cuttle
