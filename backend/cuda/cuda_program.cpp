#include "cuda_program.h"

#include <cuttle/host.h>

#include "context.h"

namespace cuttle {
namespace {

// A program this small uses most of its kernels, and times their first launches with the host's
// clock. So its code is made side by side, and is ready when clCreateKernel returns.
bool isSmall(const Module& module) { return module.kernels.size() <= std::max(8U, usableCores()); }

}  // namespace

CudaProgram::CudaProgram(Context& context, std::shared_ptr<const Module> module)
    : executable_(std::make_shared<Executable>(context, std::move(module))),
      isSmall_(isSmall(*executable_->module)),
      kernels_(executable_->module->kernels.size()) {
  if (executable_->module->variableBytes > 0) initializeVariables();
  assembleNow();
}

std::shared_ptr<Kernel> CudaProgram::kernel(std::size_t index) {
  if (!isSmall_) return start(index);
  const std::shared_ptr<CudaKernel> wanted = start(index, false);
  if (kernels_.size() <= usableCores()) {
    for (std::size_t other = 0; other < kernels_.size(); ++other) start(other);
  }
  executable_->context.reportingFaults([&] { wanted->generic(); });
  return wanted;
}

std::shared_ptr<CudaKernel> CudaProgram::start(std::size_t index, bool inBackground) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<CudaKernel>& kernel = kernels_[index];
  if (!kernel) {
    kernel =
        std::make_shared<CudaKernel>(executable_, executable_->module->kernels[index], isSmall_);
    if (inBackground) kernel->inBackground([alive = kernel.get()] { alive->generic(); });
  }
  return kernel;
}

// The assembler's verdict on inline PTX, and its report if one was asked for, belong to the build.
void CudaProgram::assembleNow() {
  const Module& module = *executable_->module;
  std::vector<std::shared_ptr<CudaKernel>> started;
  for (std::size_t index = 0; index < kernels_.size(); ++index) {
    if (module.options.verbose || module.kernels[index].usesInlinePtx)
      started.push_back(start(index));
  }
  for (const auto& kernel : started) log_ += kernel->generic().log;
}

void CudaProgram::initializeVariables() {
  static const KernelInfo& info = *new KernelInfo{kInitializerKernel};
  Context& context = executable_->context;
  const std::size_t bytes = executable_->module->variableBytes;
  executable_->variables = std::make_shared<CudaMemory>(context.pool(MemoryKind::Device), bytes);
  const auto initializer = std::make_shared<CudaKernel>(executable_, info, false);
  const std::shared_ptr<Stream> stream = context.streams().take({});
  stream->submit(Fill{MemoryRegion{executable_->variables.get()}, {bytes, 1, 1}, {}, 1}, {});
  const cl_int status = stream->wait(stream->submit(Launch{initializer.get()}, {.blocking = true}));
  if (status != CL_COMPLETE) throw Error(status, "The program's variables were not initialised.");
}

}  // namespace cuttle
