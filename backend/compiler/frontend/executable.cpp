#include "frontend/executable.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <format>

#include "codegen/builtin_library.h"
#include "codegen/image_lowering.h"
#include "frontend/kernel_info.h"
#include "frontend/layout.h"
#include "frontend/reachability.h"

namespace cuttle {
namespace {

// CUDA's limits for a thread's stack, and for a kernel's parameters less what the launch adds.
constexpr std::uint64_t kMaxPrivateBytes = 512 * 1024;
constexpr std::uint64_t kMaxArgumentBytes = 31 * 1024;

// A mangled function's name without its types; empty for other symbols.
llvm::StringRef builtinName(llvm::StringRef symbol) {
  std::size_t length = 0;
  if (!symbol.consume_front("_Z") || symbol.consumeInteger(10, length)) return "";
  return symbol.take_front(length);
}

bool isDefinedLater(const llvm::GlobalValue& value) {
  constexpr std::array<llvm::StringRef, 11> kWorkItemFunctions{
      "get_work_dim",   "get_global_id",        "get_global_size",         "get_global_offset",
      "get_local_id",   "get_local_size",       "get_enqueued_local_size", "get_group_id",
      "get_num_groups", "get_global_linear_id", "get_local_linear_id"};
  const llvm::StringRef symbol = value.getName();
  const auto* function = llvm::dyn_cast<llvm::Function>(&value);
  return function != nullptr &&
         (function->isIntrinsic() || symbol == "printf" || symbol == "__to_global" ||
          symbol == "__to_local" || symbol == "__to_private" ||
          llvm::is_contained(kWorkItemFunctions, builtinName(symbol)) || isImageBuiltin(symbol) ||
          isLibraryBuiltin(symbol));
}

std::string placeOf(const llvm::Value& value) {
  for (const llvm::User* user : value.users()) {
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(user);
    if (const llvm::DILocation* at = instruction ? instruction->getDebugLoc().get() : nullptr) {
      return std::format("{}:{}:{}: ", at->getFilename().str(), at->getLine(), at->getColumn());
    }
  }
  return "";
}

class ExecutableChecker {
 public:
  explicit ExecutableChecker(const Target& target) : target_(target) {}

  KernelInfo check(llvm::Function& kernel) {
    KernelInfo info = describeKernel(kernel);
    bool usesCollectives = false;
    for (const llvm::GlobalValue* value : reachableFrom(kernel)) {
      requireDefinition(*value);
      const llvm::StringRef builtin = value->isDeclaration() ? builtinName(value->getName()) : "";
      usesCollectives |= builtin.starts_with("work_group_") && !builtin.ends_with("barrier");
      if (const auto* function = llvm::dyn_cast<llvm::Function>(value)) checkBody(*function, info);
    }
    info.localArrayBytes =
        layOutLocalArrays(kernel).bytes + (usesCollectives ? kCollectiveScratchBytes : 0);
    requireWithin(kernel, "local memory", info.localArrayBytes, target_.localMemoryBytes);
    requireWithin(kernel, "arguments", info.argumentBytes, kMaxArgumentBytes);
    for (const llvm::Argument& argument : kernel.args()) {
      const auto* opaque = llvm::dyn_cast<llvm::TargetExtType>(argument.getType());
      if (opaque != nullptr && opaque->getName() != "spirv.Image" &&
          opaque->getName() != "spirv.Sampler") {
        report(kernel, "takes a pipe or a queue, which the device does not support");
      }
    }
    return info;
  }

  void requireDefinition(const llvm::GlobalValue& value) {
    if (!value.isDeclaration() || !declarations_.insert(&value).second || isDefinedLater(value)) {
      return;
    }
    llvm::StringRef symbol = value.getName();
    symbol.consume_front("__clang_ocl_kern_imp_");
    errors_ += std::format("{}error: {} '{}' is used but never defined\n", placeOf(value),
                           llvm::isa<llvm::Function>(value) ? "function" : "variable",
                           llvm::demangle(symbol));
  }

  std::string errors() && { return std::move(errors_); }

 private:
  void checkBody(const llvm::Function& function, KernelInfo& info) {
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) {
        info.usesInlinePtx |= call->isInlineAsm();
        requireMatchingCallee(*call);
      } else if (const auto* array = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
        const auto bytes = array->getAllocationSize(function.getDataLayout());
        if (bytes) requireWithin(function, "private memory", *bytes, kMaxPrivateBytes);
      }
    }
  }

  // A call with no declaration, or a wrong one, may meet its function only in the linker.
  void requireMatchingCallee(const llvm::CallBase& call) {
    const auto* callee =
        llvm::dyn_cast<llvm::GlobalValue>(call.getCalledOperand()->stripPointerCasts());
    if (callee == nullptr || callee->isDeclaration() ||
        callee->getValueType() == call.getFunctionType()) {
      return;
    }
    report(*call.getFunction(), std::format("calls '{}' with other types than its definition has",
                                            llvm::demangle(callee->getName())));
  }

  void requireWithin(const llvm::Function& function, std::string_view what, std::uint64_t bytes,
                     std::uint64_t limit) {
    if (bytes <= limit) return;
    report(function, std::format("needs {} bytes of {}; the device allows {}", bytes, what, limit));
  }

  void report(const llvm::Function& function, std::string_view fault) {
    llvm::StringRef name = function.getName();
    name.consume_front("__clang_ocl_kern_imp_");
    if (const llvm::DISubprogram* source = function.getSubprogram()) {
      errors_ += std::format("{}:{}:1: ", source->getFilename().str(), source->getLine());
    }
    errors_ += std::format("error: '{}' {}\n", name.str(), fault);
  }

  const Target& target_;
  llvm::DenseSet<const llvm::GlobalValue*> declarations_;
  std::string errors_;
};

}  // namespace

std::string describeExecutable(llvm::Module& ir, const Target& target, Module& executable) {
  ExecutableChecker checker(target);
  for (llvm::Function& function : ir) {
    if (function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL && !function.isDeclaration() &&
        !function.hasLocalLinkage()) {
      executable.kernels.push_back(checker.check(function));
    }
  }
  const VariableLayout variables = layOutProgramVariables(ir);
  for (const VariableLayout::Entry& entry : variables.entries) {
    if (!entry.variable->use_empty()) checker.requireDefinition(*entry.variable);
  }
  executable.variableBytes = variables.bytes;
  return std::move(checker).errors();
}

}  // namespace cuttle
