#include "frontend/prelude.h"

#include <clang/Lex/Preprocessor.h>
#include <cuttle/language.h>
#include <llvm/ADT/StringExtras.h>

#include <format>

namespace cuttle {
namespace {

constexpr std::string_view kClangBaseHeader =
#include "opencl-c-base.inc"
    ;

// Plain C that OpenCL forbids and NVIDIA's compiler takes.
constexpr std::array kClangExtensions{"cl_clang_storage_class_specifiers", "__cl_clang_bitfields",
                                      "__cl_clang_non_portable_kernel_param_types"};

// Clang defines the macros of most extensions only from OpenCL C 2.0 on. All but the C11 atomics
// work in 1.2 too, which is what a program gets without options.
std::string deviceMacros() {
  std::string text;
  const auto define = [&](std::string_view name) { text += std::format("#define {} 1\n", name); };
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

// NVIDIA's are functions, so their argument is promoted.
std::string wideningReinterpretations() {
  std::string text;
  for (const char* type : {"int", "uint", "float", "char4", "uchar4", "short2", "ushort2"}) {
    text += std::format("#define as_{0}(...) __builtin_astype(+(__VA_ARGS__), {0})\n", type);
  }
  return text;
}

class ReplaceableMacros : public clang::PPCallbacks {
 public:
  explicit ReplaceableMacros(const clang::SourceManager& sources) : sources_(sources) {}

  void MacroDefined(const clang::Token& name, const clang::MacroDirective* macro) override {
    if (!sources_.isInSystemHeader(name.getLocation())) return;
    const_cast<clang::MacroInfo*>(macro->getMacroInfo())
        ->setIsAllowRedefinitionsWithoutWarning(true);
  }

 private:
  const clang::SourceManager& sources_;
};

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
    // NVIDIA's as_int and its fellows are functions, which take the commas of (short2){1, 2}.
    all += llvm::join(llvm::split(kClangBaseHeader, "(x) __builtin_astype((x)"),
                      "(...) __builtin_astype((__VA_ARGS__)");
    all += "typedef const __typeof__(sampler_t) __const_sampler_t;\n";
    for (const char* extension : kClangExtensions) {
      all += std::format("#pragma OPENCL EXTENSION {} : enable\n", extension);
    }
    return all;
  }();
  return text;
}

void includePrelude(clang::Preprocessor& preprocessor, bool lax,
                    const std::set<std::string>& ownNames) {
  std::string lines = std::format("#include \"{}\"\n", kPreludePath);
  if (lax) lines += wideningReinterpretations();
  for (const std::string& name : ownNames) lines += std::format("#undef {}\n", name);
  std::string predefines = preprocessor.getPredefines();
  preprocessor.setPredefines(predefines.insert(predefines.find("# 1 \"<command line>\""), lines));
  preprocessor.addPPCallbacks(std::make_unique<ReplaceableMacros>(preprocessor.getSourceManager()));
}

}  // namespace cuttle
