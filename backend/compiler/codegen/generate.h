#pragma once

#include <cuttle/kernel_code.h>

#include <string>

namespace cuttle {

// One kernel of an executable, or kInitializerKernel, as PTX. Throws CL_BUILD_PROGRAM_FAILURE.
KernelCode generateCode(const Module& module, const std::string& kernel, const Target& target,
                        const Specialization& specialization);

// The NVPTX architecture that code for `target` is written for: the newest known one that it runs.
std::uint32_t ptxArchitecture(const Target& target);

}  // namespace cuttle
