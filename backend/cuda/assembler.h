#pragma once

// From PTX to a loaded module, with the installed driver's assembler. The context is current.

#include <cuttle/module.h>

#include <string>

#include "driver.h"
#include "memory_pool.h"
#include "ptx_compiler.h"

namespace cuttle {

class Context;

// Goes through the disk cache, since many sources give the same PTX: an edit or a -D option leaves
// most of a program's kernels as they were. Throws CL_BUILD_PROGRAM_FAILURE with the log.
MachineCode assemble(const Context& context, const std::string& ptx, const CodeOptions& options);

// The disk cache key of the machine code that this driver makes for this GPU from `source`.
Digest machineCodeKey(const Context& context, const Digest& source);

CUmodule loadModule(Context& context, const std::string& image, Waiting waiting);

}  // namespace cuttle
