#pragma once

// Where things lie in memory, read from portable IR. The front end reports these layouts to the
// runtime and the code generator follows them.

#include <cuttle/module.h>

#include <cstdint>
#include <vector>

namespace llvm {
class Function;
class GlobalVariable;
class Module;
}  // namespace llvm

namespace cuttle {

// The address spaces of portable IR.
namespace spir {
inline constexpr unsigned kGlobal = 1;
inline constexpr unsigned kConstant = 2;
inline constexpr unsigned kLocal = 3;
inline constexpr unsigned kGeneric = 4;
}  // namespace spir

// The kind, offset and size of each of a kernel's arguments. A struct is a `byval` pointer in IR.
std::vector<ArgumentInfo> layOutArguments(const llvm::Function& kernel);

struct VariableLayout {
  struct Entry {
    llvm::GlobalVariable* variable;
    std::uint64_t offset;
  };
  std::vector<Entry> entries;
  std::uint64_t bytes = 0;
};

// The program's variable buffer: variables in the global space, and the constants that point to
// them or that they point to. It reads no function, but needs all of the module's variables.
VariableLayout layOutProgramVariables(llvm::Module& module);

// The local arrays of a kernel and of all that it calls, as one block.
VariableLayout layOutLocalArrays(llvm::Function& kernel);

}  // namespace cuttle
