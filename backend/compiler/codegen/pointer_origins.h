#pragma once

#include <llvm/ADT/SetVector.h>

#include "codegen/ir.h"

namespace cuttle::codegen {

// What a pointer may point into.
struct Origins {
  SmallSetVector<const Argument*, 2> arguments;  // The kernel's buffer and local arguments.
  bool hasPrivate = false;                       // Allocas and struct arguments.
  bool hasLocalArray = false;
  bool hasConstantData = false;
  bool isUnknown = false;  // It was loaded, or made from an integer.

  [[nodiscard]] bool isOnlyArguments() const {
    return !arguments.empty() && !hasPrivate && !hasLocalArray && !hasConstantData && !isUnknown;
  }
};

// Follows the pointer back through casts, offsets, phis and the callers of its function.
Origins findOrigins(const Value* pointer, const Function& kernel);

}  // namespace cuttle::codegen
