#pragma once

#include <cuttle/kernel_code.h>

#include <string_view>

namespace cuttle {

// One kernel of NVIDIA's PTX, rewritten to take Cuttle's parameter block (kernel_abi.h).
KernelCode adaptPtxKernel(std::string_view text, std::string_view kernel);

}  // namespace cuttle
