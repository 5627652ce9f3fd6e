#include "frontend/clang_target.h"

#include <clang/Basic/TargetInfo.h>
#include <cuttle/language.h>
#include <fmt/core.h>

namespace cuttle {
namespace {

constexpr std::string_view kClangBaseHeader =
#include "opencl-c-base.inc"
    ;

// Plain C that OpenCL forbids and NVIDIA's compiler takes.
constexpr std::array kClangExtensions{"cl_clang_storage_class_specifiers", "__cl_clang_bitfields",
                                      "__cl_clang_non_portable_kernel_param_types"};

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

// Clang defines the macros of most extensions only from OpenCL C 2.0 on. All but the C11 atomics
// work in 1.2 too, which is what a program gets without options.
std::string deviceMacros() {
  std::string text;
  const auto define = [&](std::string_view name) { text += fmt::format("#define {} 1\n", name); };
  for (const NamedVersion& extension : kLanguageExtensions) {
    if (extension.name != "cl_ext_float_atomics") define(extension.name);
  }
  for (const std::string_view feature : kLanguageFeatures) {
    if (feature.starts_with("__opencl_c_integer_dot") || feature.starts_with("__opencl_c_kernel")) {
      define(feature);
    }
  }
  return text +
         "#define __OPENCL_VERSION__ 300\n"
         "#define __NV_CL_C_VERSION 120\n"
         "#define FP_FAST_FMA 1\n"
         "#define FP_FAST_FMAF 1\n"
         "#define FP_FAST_FMA_HALF 1\n"
         "#if __OPENCL_C_VERSION__ == 200 || __OPENCL_CPP_VERSION__ == 100\n"
         "#define __opencl_c_3d_image_writes 1\n"
         "#define __opencl_c_fp64 1\n"
         "#define __opencl_c_subgroups 1\n"
         "#endif\n";
}

}  // namespace

std::string extensionSwitches(bool genericAddressSpace) {
  std::string list = "-all";
  const auto add = [&](std::string_view name) { list.append(",+").append(name); };
  for (const NamedVersion& extension : kLanguageExtensions) add(extension.name);
  for (const std::string_view feature : kLanguageFeatures) add(feature);
  for (const char* extension : kClangExtensions) add(extension);
  return genericAddressSpace ? list : list + ",-__opencl_c_generic_address_space";
}

const std::string& preludeText() {
  static const std::string text = [] {
    std::string all = "#pragma clang system_header\n" + deviceMacros();
    all += kClangBaseHeader;
    all += "typedef const __typeof__(sampler_t) __const_sampler_t;\n";
    for (const char* extension : kClangExtensions) {
      all += fmt::format("#pragma OPENCL EXTENSION {} : enable\n", extension);
    }
    return all;
  }();
  return text;
}

clang::TargetInfo* createClangTarget(const clang::TargetInfo& spir, bool lax) {
  return new ClangTarget(spir, lax);
}

}  // namespace cuttle
