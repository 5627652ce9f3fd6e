#include "launch.h"

#include <ptx/launch.h>

#include <cstring>

#include "image.h"
#include "stream.h"

namespace cuttle::emulator {
namespace {

// Keeps alive whatever it has handed to the running grid.
class GridResources : public ptx::Resources {
 public:
  explicit GridResources(const Device& device) : device_(device) {}

  [[nodiscard]] std::optional<ptx::AddressRange> rangeAt(std::uint64_t address) const override {
    const std::lock_guard lock(stateMutex());
    const auto allocation = allocationAt(address);
    if (!hold(allocation)) return std::nullopt;
    return ptx::AddressRange{allocation->address(), allocation->address() + allocation->bytes};
  }

  [[nodiscard]] std::optional<ptx::Texture> texture(std::uint64_t handle) const override {
    return object<TextureObject>(handle);
  }

  [[nodiscard]] std::optional<ptx::Image> surface(std::uint64_t handle) const override {
    return object<SurfaceObject>(handle);
  }

 private:
  bool hold(const std::shared_ptr<Allocation>& allocation) const {
    const bool reachable = allocation && (allocation->kind != AllocationKind::Device ||
                                          allocation->device == &device_ ||
                                          device_.peers.contains(allocation->device));
    if (reachable) held_.insert(allocation);
    return reachable;
  }

  template <typename T>
  std::optional<decltype(T::value)> object(std::uint64_t handle) const {
    const std::lock_guard lock(stateMutex());
    const auto found = Handles<T>::all().find(handle);
    if (found == Handles<T>::all().end() || !hold(found->second->allocation.lock())) return {};
    return found->second->value;
  }

  const Device& device_;
  mutable std::set<std::shared_ptr<Allocation>> held_;
};

CUresult faultCode(ptx::FaultKind kind) {
  switch (kind) {
    case ptx::FaultKind::IllegalAddress:
    case ptx::FaultKind::StackOverflow: return CUDA_ERROR_ILLEGAL_ADDRESS;
    case ptx::FaultKind::MisalignedAddress: return CUDA_ERROR_MISALIGNED_ADDRESS;
    case ptx::FaultKind::IllegalInstruction: return CUDA_ERROR_ILLEGAL_INSTRUCTION;
    default: return CUDA_ERROR_LAUNCH_FAILED;
  }
}

void readParameterBuffer(void** extra, std::vector<std::byte>& out) {
  const void* buffer = nullptr;
  const std::size_t* size = nullptr;
  for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = extra[1];
    } else {
      requireValue(*extra == CU_LAUNCH_PARAM_BUFFER_SIZE, "An extra setting is unknown.");
      size = static_cast<const std::size_t*>(extra[1]);
    }
  }
  require(pointee(size) == out.size(), CUDA_ERROR_INVALID_VALUE,
          "The parameter buffer has {} bytes; the kernel takes {}.", *size, out.size());
  if (!out.empty()) {
    std::memcpy(out.data(), &pointee(static_cast<const std::byte*>(buffer)), out.size());
  }
}

std::vector<std::byte> readParameters(const ptx::Entry& entry, void** pointers, void** extra) {
  std::vector<std::byte> bytes(entry.parameterBytes);
  if (extra != nullptr) {
    requireValue(pointers == nullptr, "Parameters are given in two ways.");
    readParameterBuffer(extra, bytes);
    return bytes;
  }
  for (const ptx::Parameter& parameter : entry.parameters) {
    const auto* value = static_cast<const std::byte*>(pointee(pointers++));
    std::memcpy(bytes.data() + parameter.offset, &pointee(value), parameter.bytes);
  }
  return bytes;
}

void enqueueLaunch(const CUlaunchConfig& config, CUfunction function, void** pointers,
                   void** extra) {
  const KernelCall call({function, config.gridDimX, config.gridDimY, config.gridDimZ,
                         config.blockDimX, config.blockDimY, config.blockDimZ,
                         config.sharedMemBytes, pointers, extra});
  requireCurrent(call.function().device);
  currentStream(config.hStream).append(call.action());
}

}  // namespace

KernelCall::KernelCall(const CUDA_KERNEL_NODE_PARAMS& request)
    : function_(Handles<Function>::get(request.func)),
      grid_{request.gridDimX, request.gridDimY, request.gridDimZ},
      block_{request.blockDimX, request.blockDimY, request.blockDimZ},
      dynamicSharedBytes_(request.sharedMemBytes),
      parameters_(readParameters(*function_->entry, request.kernelParams, request.extra)) {
  const ptx::Entry& entry = *function_->entry;
  for (std::size_t axis = 0; axis < grid_.size(); ++axis) {
    require(grid_[axis] > 0 && grid_[axis] <= kMaxGrid[axis] && block_[axis] > 0 &&
                block_[axis] <= kMaxBlock[axis],
            CUDA_ERROR_INVALID_VALUE, "{} blocks of {} threads do not fit dimension {}.",
            grid_[axis], block_[axis], axis);
  }
  const std::uint32_t threads = block_[0] * block_[1] * block_[2];
  const bool lacksRegisters = threads <= kMaxBlockThreads && !entry.maxThreads;
  require(threads <= function_->maxThreads,
          lacksRegisters ? CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES : CUDA_ERROR_INVALID_VALUE,
          "A block has {} threads; {} allows {}.", threads, entry.name, function_->maxThreads);
  requireValue(entry.requiredThreads.value_or(block_) == block_, "The block is not the .reqntid.");
  require(dynamicSharedBytes_ <= function_->maxDynamicSharedBytes, CUDA_ERROR_INVALID_VALUE,
          "{} bytes of dynamic shared memory were asked; {} has opted in to {}.",
          dynamicSharedBytes_, entry.name, function_->maxDynamicSharedBytes);
  requireValue(entry.frameBytes <= kMaxThreadLocalBytes, "A thread may have 512 KiB of stack.");
}

Action KernelCall::action() const {
  require(function_->isLoaded, CUDA_ERROR_INVALID_HANDLE, "The module of {} has been unloaded.",
          function_->entry->name);
  requireRoomForStacks(*function_->device, function_->entry->frameBytes);
  return [call = *this, stackBytes = function_->device->stackBytes] {
    call.run(stackBytes);
    return true;
  };
}

void KernelCall::run(std::uint32_t stackBytes) const {
  const ptx::Launch launch{grid_,      block_,          parameters_, dynamicSharedBytes_,
                           stackBytes, kMultiprocessors};
  if (const auto fault = ptx::run(*function_->entry, launch, GridResources(*function_->device))) {
    throw Refusal(faultCode(fault->kind), fault->message);
  }
}

}  // namespace cuttle::emulator

using namespace cuttle::emulator;

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
                        unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                        CUstream stream, void** pointers, void** extra) {
  return guard(Needs::Context, [&] {
    enqueueLaunch({gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes, stream}, function,
                  pointers, extra);
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** pointers,
                          void** extra) {
  return guard(Needs::Context, [&] {
    // These only allow or favour an order of execution.
    for (const CUlaunchAttribute& attribute : std::span(pointee(config).attrs, config->numAttrs)) {
      require(attribute.id == CU_LAUNCH_ATTRIBUTE_IGNORE ||
                  attribute.id == CU_LAUNCH_ATTRIBUTE_PRIORITY ||
                  attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
              CUDA_ERROR_NOT_SUPPORTED, "Launch attribute {} is not emulated.",
              static_cast<int>(attribute.id));
    }
    enqueueLaunch(*config, function, pointers, extra);
  });
}
