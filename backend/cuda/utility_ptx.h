#pragma once

#include <cstdint>
#include <string>

namespace cuttle {

// The code of UtilityKernels. It is PTX so that it needs no compiler process.
std::string utilityPtx(std::uint32_t architecture);

}  // namespace cuttle
