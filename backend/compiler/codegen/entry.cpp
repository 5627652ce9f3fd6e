#include <cuttle/error.h>
#include <llvm/ADT/StringExtras.h>

#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

// The suffix keeps it apart from PTX's own words, and from the names of libm.
std::string ptxName(StringRef name, StringRef suffix) {
  constexpr std::size_t kLongestName = 200;
  std::string result = !name.empty() && isAlpha(name.front()) ? "" : "x";
  for (const char letter : name.take_front(kLongestName)) result += isAlnum(letter) ? letter : '_';
  return result + suffix.str();
}

void renameSymbols(Function& kernel) {
  unsigned count = 0;
  for (GlobalObject& object : kernel.getParent()->global_objects()) {
    const auto* function = dyn_cast<Function>(&object);
    if (function != nullptr && function->isDeclaration()) {
      if (function->isIntrinsic() || function->use_empty()) continue;
      throw Error(CL_BUILD_PROGRAM_FAILURE, "The function {} has no definition.",
                  function->getName().str());
    }
    const std::string suffix = &object == &kernel ? "_cl" : "_" + std::to_string(count++);
    object.setName(ptxName(object.getName(), suffix));
  }
}

void setLaunchBounds(Function& kernel, const KernelInfo& info, const Specialization& specialization,
                     const CodeOptions& options) {
  Shape block = info.requiredLocalSize;
  if (specialization.roomForThreads != 0) block = {specialization.roomForThreads, 1, 1};
  if (specialization.localSize) block = *specialization.localSize;
  if (specialization.block) block = *specialization.block;
  if (block[0] != 0) {
    kernel.addFnAttr("nvvm.maxntid", std::format("{},{},{}", block[0], block[1], block[2]));
  }
  if (block[0] != 0 && specialization.spareRegisters) kernel.addFnAttr("nvvm.minctasm", "1");
  if (options.maxRegisters != 0) {
    kernel.addFnAttr("nvvm.maxnreg", std::to_string(options.maxRegisters));
  }
}

}  // namespace

void finishEntry(Function& kernel, const KernelInfo& info, const Specialization& specialization,
                 const CodeOptions& options) {
  kernel.setCallingConv(CallingConv::PTX_Kernel);
  setLaunchBounds(kernel, info, specialization, options);
  renameSymbols(kernel);
}

}  // namespace cuttle::codegen
