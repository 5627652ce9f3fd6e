#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <string>

namespace cuttle {

// The sizes of the kernels' parameter blocks.
inline constexpr std::size_t kCopyParameterBytes = 96;
inline constexpr std::size_t kFillParameterBytes = 192;
inline constexpr std::size_t kImageFillParameterBytes = 112;

// The code of UtilityKernels. It is PTX so that it needs no compiler process.
std::string utilityPtx(std::uint32_t architecture);
// A module of its own, since few programs need it.
std::string imageFillPtx(std::uint32_t architecture, cl_mem_object_type type);

}  // namespace cuttle
