// Passes clone and replace functions freely, so only instructions carry lines through them. The
// functions get their scopes back at the end.

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>

#include "codegen/passes.h"

namespace cuttle::codegen {

void keepOnlyLines(llvm::Module& module) {
  for (Function& function : module) {
    function.setSubprogram(nullptr);
    for (Instruction& instruction : instructions(function)) instruction.dropDbgRecords();
  }
}

void describeLines(llvm::Module& module) {
  SmallVector<std::pair<Instruction*, const DILocation*>> places;
  for (Function* function : definedFunctions(module)) {
    for (Instruction& instruction : instructions(*function)) {
      const DILocation* at = instruction.getDebugLoc().get();
      if (at != nullptr && at->getLine() != 0) places.emplace_back(&instruction, at);
    }
  }
  StripDebugInfo(module);
  if (places.empty()) return;

  DIBuilder describer(module);
  // More than directives would mark the PTX as debug code, which the assembler does not optimise.
  describer.createCompileUnit(dwarf::DW_LANG_OpenCL, places.front().second->getFile(), "Cuttle",
                              true, "", 0, "", DICompileUnit::DebugDirectivesOnly);
  DISubroutineType* type = describer.createSubroutineType(describer.getOrCreateTypeArray({}));
  for (const auto& [instruction, at] : places) {
    Function* function = instruction->getFunction();
    DIFile* file = at->getFile();
    if (function->getSubprogram() == nullptr) {
      function->setSubprogram(describer.createFunction(
          file, function->getName(), "", file, at->getLine(), type, at->getLine(), DINode::FlagZero,
          DISubprogram::SPFlagDefinition | DISubprogram::SPFlagOptimized));
    }
    instruction->setDebugLoc(
        DILocation::get(module.getContext(), at->getLine(), at->getColumn(),
                        describer.createLexicalBlockFile(function->getSubprogram(), file)));
  }
  describer.finalize();
  // The verifier wants a place for each call from one such function to another.
  for (Function* function : definedFunctions(module)) {
    DISubprogram* scope = function->getSubprogram();
    for (CallInst* call : collect<CallInst>(*function)) {
      if (scope == nullptr || call->getDebugLoc() || call->getIntrinsicID() != 0) continue;
      call->setDebugLoc(DILocation::get(module.getContext(), 0, 0, scope));
    }
  }
}

}  // namespace cuttle::codegen
