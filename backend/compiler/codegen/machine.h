#pragma once

#include <llvm/IR/PassManager.h>

#include <memory>

#include "codegen/ir.h"

namespace cuttle::codegen {

// LLVM's optimiser and NVPTX back end, set up for one GPU and driver.
class Machine {
 public:
  explicit Machine(const Target& target);
  ~Machine();

  void adopt(llvm::Module& module) const;
  // Runs a pipeline, written as for `opt -passes`, on every function.
  void run(llvm::Module& module, const Twine& pipeline);
  // For a pass of ours. What it holds is dropped by the next `run`.
  FunctionAnalysisManager& analyses();
  std::string emitPtx(llvm::Module& module);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cuttle::codegen
