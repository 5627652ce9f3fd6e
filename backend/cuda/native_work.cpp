#include "native_work.h"

#include "context.h"
#include "external_objects.h"
#include "image.h"

namespace cuttle {

void planNativeWork(const NativeWork& work, Plan& plan) {
  for (const auto& used : work.uses) {
    if (Memory* const* memory = std::get_if<Memory*>(&used)) {
      plan.use(static_cast<const CudaMemory&>(**memory));
    } else if (Image* const* image = std::get_if<Image*>(&used)) {
      plan.resources.push_back(static_cast<const CudaImage*>(*image));
    } else {
      plan.resources.push_back(static_cast<CudaSemaphore*>(std::get<ExternalSemaphore*>(used)));
    }
  }
  // It stands for the work, so that the issuer counts the stream as busy.
  plan.add(StreamCall{[](CUstream) {}});
}

void issueNativeWork(const NativeWork& work, Plan& plan, Batcher& batcher, const Issuer& issuer,
                     const Context& context) {
  std::vector<Operation>& operations = plan.operations;
  const auto standIn = std::ranges::find_if(operations, [](const Operation& operation) {
    return std::holds_alternative<StreamCall>(operation.step);
  });
  // Another thread may be the one that issues.
  const auto reached = std::make_shared<std::atomic<CUstream>>();
  const auto before = std::next(operations.emplace(
      standIn, plan.sequence, StreamCall{[reached](CUstream stream) { *reached = stream; }}));
  batcher.add({operations.begin(), before}, plan.sequence - 1, true);
  operations.erase(operations.begin(), before);

  for (Patience patience; *reached == nullptr; patience.pause()) {
    if (issuer.fault() != CL_SUCCESS) throw Error(issuer.fault(), "The device has failed.");
    batcher.hasten(plan.sequence);
  }
  const CurrentContext current(context.handle());
  work.issue(*reached);
}

}  // namespace cuttle
