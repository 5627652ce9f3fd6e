#pragma once

// The device as Clang sees it: spir64, with Cuttle's extensions and NVPTX's inline assembly.

#include <string>

namespace clang {
class TargetInfo;
}

namespace cuttle {

// The value of -cl-ext.
std::string extensionSwitches(bool genericAddressSpace);

// The text that comes before every program: Clang's types and constants, and the device's macros.
const std::string& preludeText();

// `lax` allows the conversions between address spaces that NVIDIA's compiler does.
clang::TargetInfo* createClangTarget(const clang::TargetInfo& spir, bool lax);

}  // namespace cuttle
