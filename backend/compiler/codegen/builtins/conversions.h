#pragma once

#include "codegen/builtins/overload.h"

namespace cuttle::builtins {

// Reads a name's ending, "" or one such as "_rtz", as PTX spells it: "rz". The default is "".
std::optional<llvm::StringRef> parseRounding(llvm::StringRef ending);

// Converts a floating-point scalar to another floating-point type.
llvm::Value* convertFloating(Overload& overload, llvm::Value* value, llvm::Type* type,
                             llvm::StringRef rounding);

}  // namespace cuttle::builtins
