#include "cuda_kernel.h"

#include <cuttle/host.h>

#include "context.h"
#include "recent_kernels.h"
#include "task_pool.h"

namespace cuttle {
namespace {

// CUDA keeps the largest stack for every resident thread, for good: 1 GiB for this on an H100.
constexpr std::size_t kMostStackBytesAVariantAdds = 4096;

}  // namespace

// The last reference may be that of whoever reports a launch's time, who may hold the pool's lock.
Executable::~Executable() {
  if (!variables) return;
  Uses uses = variables->uses();
  context.releaseAfter(std::move(uses),
                       [memory = std::move(variables)]() mutable { memory.reset(); });
}

CudaKernel::CudaKernel(std::shared_ptr<const Executable> executable, const KernelInfo& info,
                       bool creatorWaits)
    : executable_(std::move(executable)),
      info_(info),
      name_(lastingName(info.name)),
      creatorWaits_(creatorWaits) {}

CudaKernel::Ready::Ready(CudaKernel& kernel)
    : code(kernel.executable_->context, *kernel.executable_->module, kernel.info_, {}),
      resources{code.maxBlockThreads, code.registers, code.privateBytes,
                code.staticSharedBytes + code.code.dynamicLocalBytes},
      tuned{kernel.info_, code.code, code.key,
            kernel.executable_->context.attributes().multiprocessors} {
  tuned.creatorWaits = kernel.creatorWaits_;
  kernel.genericStackBytes_ = code.stackBytes;
  if (kernel.info_.name != kInitializerKernel &&
      !kernel.executable_->context.target().checksBounds) {
    tuner = createTuner(tuned, kernel);
  }
}

const LoadedCode& CudaKernel::genericFor(bool wideIds, std::size_t groupSize) {
  Context& context = executable_->context;
  const auto load = [&](Lazy<LoadedCode>& code, std::uint32_t threads) -> const LoadedCode& {
    return code.get([&] {
      return std::make_unique<LoadedCode>(
          context, *executable_->module, info_,
          Specialization{.wideIds = wideIds, .roomForThreads = threads});
    });
  };
  const LoadedCode& usual = wideIds ? load(wide_, 0) : generic();
  if (groupSize <= usual.maxBlockThreads) return usual;
  return load(roomy_[wideIds ? 1 : 0], context.attributes().maxGroupSize);
}

std::size_t CudaKernel::groupSizeLimit() {
  if (generic().isForeign) return generic().maxBlockThreads;
  return genericFor(false, executable_->context.attributes().maxGroupSize).maxBlockThreads;
}

std::size_t CudaKernel::bestBlockThreads(const NdRange& range, std::size_t localArgumentBytes) {
  const KernelResources& used = resources();
  return cuttle::bestBlockThreads(
      executable_->context.attributes(),
      {used.maxGroupSize, used.registers, used.localArrayBytes + localArgumentBytes},
      volume(range.global));
}

Size3 CudaKernel::chooseLocalSize(const NdRange& range, std::size_t localArgumentBytes) {
  if (const auto& [x, y, z] = info_.requiredLocalSize; x != 0) return {x, y, z};
  const std::size_t wanted = bestBlockThreads(range, localArgumentBytes);
  const Size3 local = dividingLocalSize(executable_->context.attributes(), range.global, wanted,
                                        resources().maxGroupSize);
  if (info_.allowsNonUniformGroups && !generic().code.takesAnyBlock && range.global[0] > wanted &&
      volume(local) * 2 <= wanted) {
    return {wanted, 1, 1};
  }
  return local;
}

bool CudaKernel::mayWrite(std::uint32_t argument) {
  const KernelCode& code = generic().code;
  return code.hasHiddenAccesses || code.uses[argument].writes;
}

std::shared_ptr<const Variant> CudaKernel::build(const Specialization& specialization) try {
  Context& context = executable_->context;
  auto variant = std::make_shared<LoadedCode>(context, *executable_->module, info_, specialization,
                                              LoadedCode::Need::WhenIdle);
  if (variant->stackBytes > genericStackBytes_ + kMostStackBytesAVariantAdds) {
    throw Error(CL_OUT_OF_RESOURCES, "It needs {} bytes of private memory, for the kernel's {}.",
                variant->stackBytes, genericStackBytes_);
  }
  // No launch may fail for a variant's sake.
  const TaskPool::Uninterrupted reserving;
  context.reserveStacks(variant->stackBytes);
  return variant;
} catch (const std::exception& error) {
  log(std::format("A variant of {} was not built: {}", info_.name, error.what()));
  return nullptr;
}

void CudaKernel::inBackground(std::function<void()> task) {
  buildThreads().post([kernel = weak_from_this(), task = std::move(task)] {
    if (const auto alive = kernel.lock()) task();
  });
}

}  // namespace cuttle
