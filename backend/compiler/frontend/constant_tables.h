#pragma once

namespace llvm {
class Module;
}

namespace cuttle {

// Moves a whole program's `const` global variables to the constant space where their addresses go
// nowhere. In the program's variable buffer, their values would be hidden from the optimiser.
void moveTablesToConstantSpace(llvm::Module& module);

}  // namespace cuttle
