#include "frontend/spirv_translator.h"

#include <cuttle/error.h>
#include <llvm/IR/Module.h>

#include <sstream>

#include "frontend/spirv_libraries.h"

// The translator is a shared library that is published without headers. It takes LLVM's symbols
// from this program (spirv_translator.cmake).

namespace cuttle {
namespace {

// llvm::readSpirv without options.
constexpr const char* kReadSpirV =
    "_ZN4llvm9readSpirvERNS_11LLVMContextERSiRPNS_6ModuleERNSt7__cxx1112basic_stringIcSt11char_"
    "traitsIcESaIcEEE";
using ReadSpirV = bool(llvm::LLVMContext&, std::istream&, llvm::Module*&, std::string&);

constexpr int kOpenCl20Builtins = 1;  // Of SPIRV::BIsRepresentation.

}  // namespace

// Stands in for SPIRV::addSPIRVBIsLoweringPass. Without options the translator would choose OpenCL
// C 1.2's built-ins, which have no memory orders, scopes or sub-groups.
[[gnu::visibility("default")]] void chooseSpirVBuiltins(void* passes, int /*choice*/) __asm__(
    CUTTLE_SPIRV_LOWERING);
void chooseSpirVBuiltins(void* passes, int /*choice*/) {
  spirVFunction<void(void*, int)>(CUTTLE_SPIRV_TRANSLATOR, CUTTLE_SPIRV_LOWERING)(
      passes, kOpenCl20Builtins);
}

std::unique_ptr<llvm::Module> runSpirVTranslator(const std::string& il,
                                                 llvm::LLVMContext& context) {
  std::istringstream stream(il);
  llvm::Module* module = nullptr;
  std::string reason;
  if (!spirVFunction<ReadSpirV>(CUTTLE_SPIRV_TRANSLATOR, kReadSpirV)(context, stream, module,
                                                                     reason)) {
    throw Error(CL_BUILD_PROGRAM_FAILURE, "The SPIR-V module cannot be translated: {}", reason);
  }
  return std::unique_ptr<llvm::Module>(module);
}

}  // namespace cuttle
