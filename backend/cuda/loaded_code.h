#pragma once

#include <tuning/tuner.h>

#include "driver.h"
#include "resource.h"

namespace cuttle {

class Context;

// One kernel's machine code on one device: from the disk cache, or generated and assembled.
class LoadedCode final : public Variant, public Resource {
 public:
  enum class Need : std::uint8_t { Now, WhenIdle };

  // Throws CL_BUILD_PROGRAM_FAILURE with a log.
  LoadedCode(Context& context, const Module& module, const KernelInfo& info,
             const Specialization& wanted, Need need = Need::Now);
  ~LoadedCode() override;
  LoadedCode(const LoadedCode&) = delete;
  LoadedCode& operator=(const LoadedCode&) = delete;

  CUfunction function = nullptr;
  Digest key{};
  std::string log;
  std::size_t staticSharedBytes = 0;
  std::size_t privateBytes = 0;
  std::size_t stackBytes = 0;  // With room for recursion.
  bool isForeign = false;      // The program gave it as PTX.

 private:
  std::string fetchImage(const Module& module, const KernelInfo& info);
  void prepareFunction(const KernelInfo& info);

  Context& context_;
  CUmodule module_ = nullptr;
};

}  // namespace cuttle
