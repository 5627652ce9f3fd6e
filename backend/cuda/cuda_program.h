#pragma once

#include "cuda_kernel.h"

namespace cuttle {

class CudaProgram final : public Program {
 public:
  CudaProgram(Context& context, std::shared_ptr<const Module> module);

  std::shared_ptr<Kernel> kernel(std::size_t index) override;
  [[nodiscard]] std::string log() const override { return log_; }

 private:
  // Starts generating its code, the first time.
  std::shared_ptr<CudaKernel> start(std::size_t index, bool inBackground = true);
  void assembleNow();
  void initializeVariables();

  std::shared_ptr<Executable> executable_;
  bool isSmall_;
  std::string log_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<CudaKernel>> kernels_;
};

}  // namespace cuttle
