#pragma once

// What a program starts with: the device's extensions and macros, and OpenCL's types and constants.

#include <set>
#include <string>

namespace clang {
class Preprocessor;
}

namespace cuttle {

inline constexpr const char* kPreludePath = "/<built-in>/opencl.h";

// The value of -cl-ext.
std::string extensionSwitches(bool genericAddressSpace);

// The file at kPreludePath.
const std::string& preludeText();

// Puts the prelude before the options' definitions, which may replace its macros as the program's
// may. Those in `ownNames` are left out. With `lax`, as_int and its fellows widen.
void includePrelude(clang::Preprocessor& preprocessor, bool lax,
                    const std::set<std::string>& ownNames);

}  // namespace cuttle
