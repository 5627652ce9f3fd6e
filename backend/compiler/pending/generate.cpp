#include "codegen/generate.h"

#include <cuttle/error.h>

cuttle::KernelCode cuttle::generateCode(const Module&, const std::string&, const Target&,
                                        const Specialization&) {
  throw Error(CL_BUILD_PROGRAM_FAILURE, "This build of Cuttle has no code generator.");
}
