#include <cuttle/device.h>
#include <cuttle/host.h>

#include "attributes.h"
#include "context.h"
#include "cuda_interop.h"
#include "cuda_memory.h"
#include "cuda_program.h"
#include "image.h"
#include "task_pool.h"

namespace cuttle {
namespace {

constexpr std::uint32_t kOldestCapability = 7;

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(CUdevice handle)
      : handle_(handle), attributes_(readAttributes(handle)), target_(chooseTarget(attributes_)) {}

  [[nodiscard]] const DeviceAttributes& attributes() const override { return attributes_; }
  [[nodiscard]] const Target& target() const override { return target_; }
  void open() override { context(); }

  std::shared_ptr<Memory> allocate(std::size_t bytes, MemoryKind kind) override {
    return context().reportingFaults(
        [&] { return std::make_shared<CudaMemory>(context().pool(kind), bytes); });
  }
  std::shared_ptr<Image> createImage(const ImageDescription& description) override {
    return context().reportingFaults([&] { return cuttle::createImage(context(), description); });
  }
  std::shared_ptr<Program> load(std::shared_ptr<const Module> executable) override {
    return context().reportingFaults(
        [&] { return std::make_shared<CudaProgram>(context(), std::move(executable)); });
  }
  std::shared_ptr<Stream> createStream(const StreamOptions& options) override {
    return context().reportingFaults([&] { return context().streams().take(options); });
  }

  Interop& interop() override { return interop_; }

  std::size_t freeMemory() override {
    context().housekeeper().releaseAll();
    return context().managedBudget().left();
  }
  [[nodiscard]] std::uint64_t clock() const override { return hostNow(); }

 private:
  Context& context() {
    if (Context* ready = context_.ready()) return *ready;
    Context& opened =
        context_.get([this] { return std::make_unique<Context>(handle_, attributes_, target_); });
    buildThreads().post([&opened] { opened.utilities(); });
    for (Device* device : devices()) {
      const Context* peer = static_cast<CudaDevice*>(device)->context_.ready();
      if (peer == nullptr || peer == &opened) continue;
      opened.reach(*peer);
      peer->reach(opened);
    }
    return opened;
  }

  CUdevice handle_;
  DeviceAttributes attributes_;
  Target target_;
  Lazy<Context> context_;
  CudaInterop interop_{handle_, attributes_, [this]() -> Context& { return context(); }};
};

struct Census {
  std::vector<Device*> devices;
  std::string problem = "CUDA shows no GPU: check nvidia-smi and CUDA_VISIBLE_DEVICES.";

  Census() {
    try {
      loadDriver();
      int count = 0;
      check(cuda().cuDeviceGetCount(&count));
      for (int ordinal = 0; ordinal < count; ++ordinal) add(ordinal);
    } catch (const std::exception& error) {
      problem = error.what();
    }
    if (devices.empty()) log(problem);
  }

  void add(int ordinal) {
    CUdevice handle = 0;
    check(cuda().cuDeviceGet(&handle, ordinal));
    auto device = std::make_unique<CudaDevice>(handle);
    if (device->attributes().capabilityMajor >= kOldestCapability) {
      devices.push_back(device.release());
    } else {
      problem = std::format("{} is sm_{}, and Cuttle needs sm_70 or newer.",
                            device->attributes().name, device->target().architecture);
    }
  }
};

const Census& census() {
  static const Census& taken = *new Census;
  return taken;
}

}  // namespace

std::span<Device* const> devices() { return census().devices; }

std::string whyNoDevices() { return census().problem; }

}  // namespace cuttle
