#pragma once

#include <cuttle/device.h>

#include "cuda_memory.h"
#include "lazy.h"
#include "loaded_code.h"
#include "local_size.h"

namespace cuttle {

// What the kernels of one program on one device share.
struct Executable {
  Executable(Context& owner, std::shared_ptr<const Module> code)
      : context(owner), module(std::move(code)) {}
  ~Executable();
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;

  Context& context;
  std::shared_ptr<const Module> module;
  std::shared_ptr<CudaMemory> variables;
};

class CudaKernel final : public Kernel,
                         public VariantSource,
                         public std::enable_shared_from_this<CudaKernel> {
 public:
  // With `creatorWaits`, the program is waiting for the kernel outside any launch.
  CudaKernel(std::shared_ptr<const Executable> executable, const KernelInfo& info,
             bool creatorWaits);

  const KernelResources& resources() override { return ready().resources; }
  std::size_t groupSizeLimit() override;
  Size3 chooseLocalSize(const NdRange& range, std::size_t localArgumentBytes) override;
  bool mayWrite(std::uint32_t argument) override;

  std::shared_ptr<const Variant> build(const Specialization& specialization) override;
  void inBackground(std::function<void()> task) override;

  // These wait for the code, or make it on this thread if no other has started to.
  const LoadedCode& generic() { return ready().code; }
  // The generic code, or its like for a launch that it cannot run.
  const LoadedCode& genericFor(bool wideIds, std::size_t groupSize);
  Tuner* tuner() { return ready().tuner.get(); }
  std::size_t bestBlockThreads(const NdRange& range, std::size_t localArgumentBytes);

  [[nodiscard]] const Executable& executable() const { return *executable_; }
  [[nodiscard]] const KernelInfo& info() const { return info_; }
  [[nodiscard]] const char* name() const override { return name_; }

 private:
  struct Ready {
    explicit Ready(CudaKernel& kernel);

    LoadedCode code;
    KernelResources resources;
    TunedKernel tuned;
    std::unique_ptr<Tuner> tuner;
  };

  Ready& ready() {
    return ready_.get([this] { return std::make_unique<Ready>(*this); });
  }

  std::shared_ptr<const Executable> executable_;
  const KernelInfo& info_;
  const char* name_;
  bool creatorWaits_;
  std::size_t genericStackBytes_ = 0;  // Variants may be built before `ready_` is.
  Lazy<LoadedCode> wide_;
  std::array<Lazy<LoadedCode>, 2> roomy_;  // The second has wide ids.
  Lazy<Ready> ready_;
};

}  // namespace cuttle
