#pragma once

#include "plan.h"

namespace cuttle {

// Picks the code for an NDRange, and cuts it into CUDA grids. `printfBuffer` is the stream's, and
// is made when it is first needed.
void planLaunch(const Launch& launch, std::unique_ptr<CudaMemory>& printfBuffer, Plan& plan);

}  // namespace cuttle
