#pragma once

// The device as Clang sees it: spir64, with NVPTX's inline assembly.

namespace clang {
class TargetInfo;
}

namespace cuttle {

// `lax` allows the conversions between address spaces that NVIDIA's compiler does.
clang::TargetInfo* createClangTarget(const clang::TargetInfo& spir, bool lax);

}  // namespace cuttle
