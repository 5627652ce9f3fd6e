#include "frontend/spirv.h"

#include <cuttle/error.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <spirv-tools/libspirv.h>

#include <cstring>
#include <map>
#include <span>
#include <spirv/unified1/spirv.hpp>

#include "frontend/spirv_libraries.h"
#include "frontend/spirv_translator.h"

namespace cuttle {
namespace {

constexpr std::size_t kSpirVHeaderWords = 5;

using Words = std::span<std::uint32_t>;

std::vector<std::uint32_t> wordsOf(std::string_view il) {
  std::vector<std::uint32_t> words(il.size() / sizeof(std::uint32_t));
  if (il.size() % sizeof(std::uint32_t) == 0 && words.size() >= kSpirVHeaderWords) {
    std::memcpy(words.data(), il.data(), il.size());
    if (words[0] == spv::MagicNumber) return words;
  }
  throw Error(CL_INVALID_VALUE, "These {} bytes are not little-endian SPIR-V.", il.size());
}

spv::Op opcodeOf(Words instruction) { return spv::Op(instruction[0] & spv::OpCodeMask); }

std::vector<Words> instructionsOf(Words valid) {
  std::vector<Words> instructions;
  for (Words rest = valid.subspan(kSpirVHeaderWords); !rest.empty();) {
    instructions.push_back(rest.first(rest[0] >> spv::WordCountShift));
    rest = rest.subspan(instructions.back().size());
  }
  return instructions;
}

void runSpirVValidator(Words words) {
#define CUTTLE_TOOL(name) spirVFunction<decltype(name)>(CUTTLE_SPIRV_VALIDATOR, #name)
  const std::shared_ptr<spv_context_t> context(CUTTLE_TOOL(spvContextCreate)(SPV_ENV_UNIVERSAL_1_6),
                                               CUTTLE_TOOL(spvContextDestroy));
  spv_diagnostic complaint = nullptr;
  const spv_result_t result =
      CUTTLE_TOOL(spvValidateBinary)(context.get(), words.data(), words.size(), &complaint);
  const std::string reason = complaint != nullptr ? complaint->error : "";
  CUTTLE_TOOL(spvDiagnosticDestroy)(complaint);
#undef CUTTLE_TOOL
  if (result != SPV_SUCCESS) {
    throw Error(CL_INVALID_VALUE, "The SPIR-V module is not valid: {}", reason);
  }
}

void validateSpirV(Words words) {
  runSpirVValidator(words);
  for (const Words instruction : instructionsOf(words)) {
    if (opcodeOf(instruction) == spv::OpMemoryModel &&
        (instruction[1] != spv::AddressingModelPhysical64 ||
         instruction[2] != spv::MemoryModelOpenCL)) {
      throw Error(CL_INVALID_VALUE, "The SPIR-V module is not for OpenCL with 64-bit addresses.");
    }
  }
}

// The instruction that defines a specialization constant.
struct ConstantSite {
  std::uint32_t id;
  Words instruction;
  std::size_t bytes;

  [[nodiscard]] bool isBoolean() const { return opcodeOf(instruction) != spv::OpSpecConstant; }

  [[nodiscard]] std::string value() const {
    if (isBoolean()) return {opcodeOf(instruction) == spv::OpSpecConstantTrue ? '\1' : '\0'};
    return {reinterpret_cast<const char*>(&instruction[3]), bytes};
  }

  void set(const std::string& value) const {
    if (value.size() != bytes) return;
    if (isBoolean()) {
      instruction[0] = (instruction[0] & ~spv::OpCodeMask) |
                       (value[0] != 0 ? spv::OpSpecConstantTrue : spv::OpSpecConstantFalse);
    } else {
      std::memcpy(&instruction[3], value.data(), bytes);
    }
  }
};

std::vector<ConstantSite> constantSites(Words valid) {
  std::map<std::uint32_t, std::uint32_t> ids;
  std::map<std::uint32_t, std::size_t> typeBytes;
  std::vector<ConstantSite> sites;
  for (const Words words : instructionsOf(valid)) {
    switch (opcodeOf(words)) {
      case spv::OpDecorate:
        if (words[2] == spv::DecorationSpecId) ids[words[1]] = words[3];
        break;
      case spv::OpTypeBool: typeBytes[words[1]] = 1; break;
      case spv::OpTypeInt:
      case spv::OpTypeFloat: typeBytes[words[1]] = words[2] / 8; break;
      case spv::OpSpecConstant:
      case spv::OpSpecConstantTrue:
      case spv::OpSpecConstantFalse:
        if (ids.contains(words[2])) sites.push_back({ids[words[2]], words, typeBytes[words[1]]});
        break;
      default: break;
    }
  }
  return sites;
}

void nameSpirVArguments(llvm::Function& kernel) {
  llvm::SmallVector<llvm::Metadata*> names;
  for (const llvm::Argument& argument : kernel.args()) {
    names.push_back(llvm::MDString::get(kernel.getContext(), argument.getName()));
  }
  kernel.setMetadata("kernel_arg_name", llvm::MDNode::get(kernel.getContext(), names));
}

// Gives the build options the form that they have in Clang's output.
void applySpirVOptions(llvm::Module& module, const BuildOptions& options) {
  const auto given = [&](const char* option) {
    return llvm::is_contained(options.clangArguments, option);
  };
  llvm::FastMathFlags flags;
  flags.setFast(options.code.relaxedMath);
  const bool finite = given("-cl-fast-relaxed-math") || given("-cl-finite-math-only");
  flags.setNoNaNs(finite);
  flags.setNoInfs(finite);
  // The translator leaves this out if a kernel has the ContractionOff mode.
  flags.setAllowContract(module.getNamedMetadata("opencl.enable.FP_CONTRACT") != nullptr);

  for (llvm::Function& function : module) {
    function.removeFnAttr(llvm::Attribute::OptimizeNone);
    // As in OpenCL C, any function may reach a barrier.
    if (!function.isIntrinsic()) function.setConvergent();
    if (function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL) {
      function.addFnAttr("uniform-work-group-size", options.uniformGroups ? "true" : "false");
      nameSpirVArguments(function);
    }
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (llvm::isa<llvm::FPMathOperator>(instruction)) instruction.setFastMathFlags(flags);
    }
  }
}

}  // namespace

std::vector<SpecializationConstant> listSpirVConstants(std::string_view il) {
  std::vector<std::uint32_t> words = wordsOf(il);
  validateSpirV(words);
  std::vector<SpecializationConstant> constants;
  for (const ConstantSite& site : constantSites(words))
    constants.push_back({site.id, site.value()});
  return constants;
}

std::unique_ptr<llvm::Module> translateSpirV(const Source& source, const BuildOptions& options,
                                             llvm::LLVMContext& context) {
  std::vector<std::uint32_t> words = wordsOf(source.text);
  validateSpirV(words);
  for (const ConstantSite& site : constantSites(words)) {
    for (const SpecializationConstant& constant : source.constants) {
      if (constant.id == site.id) site.set(constant.bytes);
    }
  }
  context.setDiscardValueNames(false);  // Arguments have no other names.
  auto module = runSpirVTranslator(
      {reinterpret_cast<const char*>(words.data()), source.text.size()}, context);
  applySpirVOptions(*module, options);
  return module;
}

}  // namespace cuttle
