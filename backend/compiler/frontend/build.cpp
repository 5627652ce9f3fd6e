#include "frontend/build.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

#include "frontend/constant_tables.h"
#include "frontend/executable.h"
#include "frontend/opencl_c.h"
#include "frontend/portable_ir.h"
#include "frontend/spirv.h"

namespace cuttle {
namespace {

void prepareContext(llvm::LLVMContext& context, std::string& log) {
  context.setDiscardValueNames(true);
  context.setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo* diagnostic, void* text) {
        if (diagnostic->getSeverity() != llvm::DS_Error) return;
        llvm::raw_string_ostream stream(*static_cast<std::string*>(text));
        llvm::DiagnosticPrinterRawOStream printer(stream << "error: ");
        diagnostic->print(printer);
        stream << '\n';
      },
      &log);
}

// `module` has its type and options, and its bitcode if that is already written.
void finishBuild(llvm::Module& ir, Module module, const Target& target, Built& built) {
  if (module.type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
    if (module.bitcode.empty()) moveTablesToConstantSpace(ir);
    const std::string errors = describeExecutable(ir, target, module);
    built.log += errors;
    if (!errors.empty()) return;
  }
  if (module.bitcode.empty()) module.bitcode = writeBitcode(ir);
  built.module = std::move(module);
}

// A program takes a liberty only if all of its parts allow it.
CodeOptions mergeCodeOptions(const std::vector<Module>& inputs, CodeOptions merged) {
  merged.relaxedMath = merged.flushDenormals = true;
  for (const Module& input : inputs) {
    merged.optimize &= input.options.optimize;
    merged.relaxedMath &= input.options.relaxedMath;
    merged.flushDenormals &= input.options.flushDenormals;
    merged.exactDivideSqrt |= input.options.exactDivideSqrt;
    merged.verbose |= input.options.verbose;
    if (merged.maxRegisters == 0) merged.maxRegisters = input.options.maxRegisters;
  }
  return merged;
}

}  // namespace

Built compile(const Source& source, const BuildOptions& options, const Target& target,
              const std::string& directory) {
  Built built;
  llvm::LLVMContext context;
  prepareContext(context, built.log);
  const auto ir = source.language == Source::Language::SpirV
                      ? translateSpirV(source, options, context)
                      : compileOpenClC(source, options, directory, context, built);
  if (ir) finishBuild(*ir, {.type = options.output, .options = options.code}, target, built);
  return built;
}

Built link(std::vector<Module> inputs, const BuildOptions& options, const Target& target) {
  Built built;
  llvm::LLVMContext context;
  prepareContext(context, built.log);
  const auto ir = readBitcode(inputs.at(0).bitcode, context);
  llvm::Linker linker(*ir);
  for (const Module& input : llvm::drop_begin(inputs)) {
    if (linker.linkInModule(readBitcode(input.bitcode, context))) return built;
  }
  Module module{.type = options.output, .options = mergeCodeOptions(inputs, options.code)};
  // With the same bytes, a program from a binary finds the kernels cached for its source.
  if (inputs.size() == 1) module.bitcode = std::move(inputs[0].bitcode);
  finishBuild(*ir, std::move(module), target, built);
  return built;
}

}  // namespace cuttle
