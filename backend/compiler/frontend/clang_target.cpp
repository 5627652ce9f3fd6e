#include "frontend/clang_target.h"

#include <clang/Basic/TargetInfo.h>

namespace cuttle {
namespace {

class ClangTarget : public clang::TargetInfo {
 public:
  ClangTarget(const TargetInfo& spir, bool lax) : TargetInfo(spir), lax_(lax) {}

  // Clang gives OpenCL a 128-bit long double, which the GPU lacks. In CUDA it is a double.
  void adjust(clang::DiagnosticsEngine& diagnostics, clang::LangOptions& language,
              const TargetInfo* auxiliary) override {
    TargetInfo::adjust(diagnostics, language, auxiliary);
    LongDoubleWidth = DoubleWidth;
    LongDoubleAlign = DoubleAlign;
    LongDoubleFormat = DoubleFormat;
  }

  [[nodiscard]] bool isAddressSpaceSupersetOf(clang::LangAS outer,
                                              clang::LangAS inner) const override {
    using clang::LangAS;
    if (outer == inner) return true;
    if (!lax_ || inner == LangAS::Default) return false;
    // Private and generic pointers both become NVPTX's generic ones, and constants are global.
    return outer == LangAS::opencl_private || outer == LangAS::opencl_generic ||
           (outer == LangAS::opencl_global && inner == LangAS::opencl_constant);
  }

  bool validateAsmConstraint(const char*& name, ConstraintInfo& info) const override {
    if (!llvm::StringRef("chrlqfd").contains(*name)) return false;
    info.setAllowsRegister();
    return true;
  }

  [[nodiscard]] CallingConvCheckResult checkCallingConvention(
      clang::CallingConv convention) const override {
    const bool known = convention == clang::CC_SpirFunction || convention == clang::CC_DeviceKernel;
    return known ? CCCR_OK : CCCR_Warning;
  }
  [[nodiscard]] clang::CallingConv getDefaultCallingConv() const override {
    return clang::CC_SpirFunction;
  }
  [[nodiscard]] bool useFP16ConversionIntrinsics() const override { return false; }
  [[nodiscard]] bool hasInt128Type() const override { return true; }
  [[nodiscard]] BuiltinVaListKind getBuiltinVaListKind() const override {
    return VoidPtrBuiltinVaList;
  }

  void getTargetDefines(const clang::LangOptions& /*language*/,
                        clang::MacroBuilder& /*macros*/) const override {}
  [[nodiscard]] llvm::SmallVector<clang::Builtin::InfosShard> getTargetBuiltins() const override {
    return {};
  }
  [[nodiscard]] std::string_view getClobbers() const override { return ""; }
  [[nodiscard]] llvm::ArrayRef<const char*> getGCCRegNames() const override { return {}; }
  [[nodiscard]] llvm::ArrayRef<GCCRegAlias> getGCCRegAliases() const override { return {}; }

 private:
  bool lax_;
};

}  // namespace

clang::TargetInfo* createClangTarget(const clang::TargetInfo& spir, bool lax) {
  return new ClangTarget(spir, lax);
}

}  // namespace cuttle
