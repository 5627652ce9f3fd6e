#pragma once

#include <vector>

#include "module.h"
#include "scheduler.h"

namespace cuttle::emulator {

// A launch that has been checked against the limits, with its own copy of the parameters.
class KernelCall {
 public:
  explicit KernelCall(const CUDA_KERNEL_NODE_PARAMS& request);

  [[nodiscard]] const Function& function() const { return *function_; }
  [[nodiscard]] Action action() const;

 private:
  void run(std::uint32_t stackBytes) const;

  std::shared_ptr<const Function> function_;
  ptx::Extent grid_;
  ptx::Extent block_;
  std::uint32_t dynamicSharedBytes_;
  std::vector<std::byte> parameters_;
};

}  // namespace cuttle::emulator
