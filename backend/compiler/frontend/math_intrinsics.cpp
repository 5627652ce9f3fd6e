#include "frontend/math_intrinsics.h"

#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

#include <format>

namespace cuttle {
namespace {

// LLVM and OpenCL name these alike. All arguments have the result's type.
constexpr std::array kLibraryMath{"acos", "asin",  "atan", "atan2", "cos",   "cosh",
                                  "exp",  "exp10", "exp2", "log",   "log10", "log2",
                                  "pow",  "sin",   "sinh", "tan",   "tanh"};

std::string mangledParameters(const llvm::Function& function) {
  const llvm::Type* scalar = function.getReturnType()->getScalarType();
  std::string type = scalar->isHalfTy() ? "Dh" : scalar->isFloatTy() ? "f" : "d";
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(function.getReturnType());
  if (vector != nullptr) type = std::format("Dv{}_{}", vector->getNumElements(), type);
  return function.arg_size() == 1 ? type : type + (vector != nullptr ? "S_" : type);
}

}  // namespace

void replaceMathIntrinsics(llvm::Module& module) {
  for (llvm::Function& intrinsic : llvm::make_early_inc_range(module)) {
    if (!intrinsic.isIntrinsic()) continue;
    const llvm::StringRef name = intrinsic.getName().split('.').second.split('.').first;
    if (!llvm::is_contained(kLibraryMath, name)) continue;
    llvm::FunctionCallee builtin = module.getOrInsertFunction(
        std::format("_Z{}{}{}", name.size(), name.str(), mangledParameters(intrinsic)),
        intrinsic.getFunctionType());
    llvm::cast<llvm::Function>(builtin.getCallee())->setCallingConv(llvm::CallingConv::SPIR_FUNC);
    for (llvm::User* call : intrinsic.users()) {
      llvm::cast<llvm::CallBase>(call)->setCallingConv(llvm::CallingConv::SPIR_FUNC);
    }
    intrinsic.replaceAllUsesWith(builtin.getCallee());
    intrinsic.eraseFromParent();
  }
}

}  // namespace cuttle
