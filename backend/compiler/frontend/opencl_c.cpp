#include "frontend/opencl_c.h"

#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Parse/ParseAST.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Module.h>

#include "frontend/clang_target.h"
#include "frontend/dialect.h"
#include "frontend/inline_ptx.h"
#include "frontend/math_intrinsics.h"
#include "frontend/prelude.h"
#include "frontend/source_files.h"

namespace cuttle {
namespace {

constexpr const char* kSourceName = "<source>";

constexpr std::array kFixedArguments{
    "-triple=spir64-unknown-unknown", "-xcl", "-nostdsysteminc", "-nobuiltininc",
    // No pass runs here, but at -O0 Clang would forbid inlining and leave out inline functions.
    "-O2", "-relaxed-aliasing", "-ffp-contract=fast-honor-pragmas", "-fno-builtin",
    "-discard-value-names", "-fno-threadsafe-statics", "-fgnu-keywords", "-cl-kernel-arg-info",
    "-debug-info-kind=line-tables-only", "-dwarf-version=2", "-fdebug-compilation-dir=.",
    "-ferror-limit", "20", "-fbracket-depth", "4096", "-Wno-unknown-warning-option",
    "-Wno-ignored-pragmas", "-Wno-invalid-source-encoding", "-Wno-unicode-whitespace",
    // Older compilers, NVIDIA's among them, only warn of these.
    "-Wno-error=implicit-int", "-Wno-error=int-conversion", "-Wno-error=return-mismatch",
    "-Wno-error=incompatible-pointer-types"};

// NVIDIA's compiler is built on Clang 7, so programs that it builds with -Werror may have these.
constexpr std::array kNewerWarnings{"align-mismatch",
                                    "bitwise-conditional-parentheses",
                                    "compound-token-split",
                                    "default-const-init-unsafe",
                                    "deprecated-non-prototype",
                                    "gnu-folding-constant",
                                    "implicit-const-int-float-conversion",
                                    "nan-infinity-disabled",
                                    "pointer-to-int-cast",
                                    "shift-bool",
                                    "single-bit-bitfield-constant-conversion",
                                    "sizeof-array-div",
                                    "sizeof-pointer-div",
                                    "xor-used-as-pow"};

struct Rules {
  bool lax = false;
  std::set<std::string> ownNames;  // The prelude's macros that the program declares.
  Hindsight hindsight;
};

std::vector<std::string> clangArguments(const Source& source, const BuildOptions& options,
                                        bool lax) {
  std::vector<std::string> arguments(kFixedArguments.begin(), kFixedArguments.end());
  if (lax) {
    for (const std::string name : kNewerWarnings) arguments.push_back("-Wno-error=" + name);
  }
  const std::string& standard = options.standard;
  const bool isVersion1 = standard.starts_with("CL1");
  arguments.push_back("-cl-ext=" + extensionSwitches(!isVersion1));
  arguments.push_back("-cl-std=" + standard);
  // Qualified names in C++ do not reach the dialect's lookup.
  if (standard.starts_with("CLC++")) {
    arguments.insert(arguments.end(), {"-xclcpp", "-fdeclare-opencl-builtins"});
  }
  if (isVersion1 || options.uniformGroups) arguments.emplace_back("-cl-uniform-work-group-size");
  // Embedded headers lie in the current directory, and come before those of -I.
  if (!source.headers.empty()) arguments.emplace_back("-I.");
  llvm::append_range(arguments, options.clangArguments);
  arguments.emplace_back("-I.");
  return arguments;
}

class ClockWatcher : public clang::PPCallbacks {
 public:
  explicit ClockWatcher(bool& repeatable) : repeatable_(repeatable) {}

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& /*definition*/,
                    clang::SourceRange /*range*/, const clang::MacroArgs* /*arguments*/) override {
    const clang::IdentifierInfo* macro = name.getIdentifierInfo();
    if (macro->isStr("__DATE__") || macro->isStr("__TIME__") || macro->isStr("__TIMESTAMP__")) {
      repeatable_ = false;
    }
  }

 private:
  bool& repeatable_;
};

void finishClangOutput(llvm::Module& module, const BuildOptions& options) {
  replaceMathIntrinsics(module);
  for (llvm::Function& function : module) {
    function.removeFnAttr(llvm::Attribute::NoRecurse);  // Clang assumes it of all OpenCL C.
    // Clang gives C++ for OpenCL the uniform groups of OpenCL C 1.2, whatever the options.
    if (options.standard.starts_with("CLC++") && !options.uniformGroups) {
      function.removeFnAttr("uniform-work-group-size");
    }
    // C expects another file to define a plain inline function, and OpenCL programs never do.
    if (function.hasAvailableExternallyLinkage()) {
      function.setLinkage(llvm::GlobalValue::LinkOnceAnyLinkage);
    }
  }
}

struct Attempt {
  std::unique_ptr<llvm::Module> module;
  std::string log;
  unsigned errors = 0;
  std::set<std::string> macrosInPlaceOfNames;
  Hindsight hindsight;
};

class AttemptLog : public clang::TextDiagnosticPrinter {
 public:
  AttemptLog(llvm::raw_ostream& text, clang::DiagnosticOptions& options, Attempt& attempt)
      : TextDiagnosticPrinter(text, options), attempt_(attempt) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override {
    TextDiagnosticPrinter::HandleDiagnostic(level, diagnostic);
    const clang::SourceLocation place = diagnostic.getLocation();
    if (diagnostic.getID() == clang::diag::err_ovl_ambiguous_call) {
      attempt_.hindsight.ambiguousCalls.insert(place.printToString(diagnostic.getSourceManager()));
    }
    const bool expectsName = diagnostic.getID() == clang::diag::err_expected ||
                             diagnostic.getID() == clang::diag::err_expected_either;
    if (expectsName && place.isMacroID() && diagnostic.getSourceManager().isInSystemMacro(place)) {
      attempt_.macrosInPlaceOfNames.emplace(
          clang::Lexer::getImmediateMacroName(place, diagnostic.getSourceManager(), {}));
    }
  }

 private:
  Attempt& attempt_;
};

Attempt runClang(const Source& source, const BuildOptions& options, const std::string& directory,
                 llvm::LLVMContext& context, Built& built, const Rules& rules) {
  Attempt attempt{.hindsight = rules.hindsight};
  llvm::raw_string_ostream log(attempt.log);
  const std::string text = cleanSource(source.text);
  const std::vector<std::string> arguments = clangArguments(source, options, rules.lax);
  const auto pointers = llvm::map_to_vector(arguments, [](auto& word) { return word.c_str(); });

  clang::CompilerInstance clang;
  clang.setVirtualFileSystem(createSourceFiles(source.headers, directory, built.files));
  const auto startDiagnostics = [&] {
    clang.createDiagnostics(new AttemptLog(log, clang.getDiagnosticOpts(), attempt));
  };
  startDiagnostics();
  if (!clang::CompilerInvocation::CreateFromArgs(clang.getInvocation(), pointers,
                                                 clang.getDiagnostics())) {
    return attempt;
  }
  startDiagnostics();  // Again, with the warning options.
  clang.getCodeGenOpts().MainFileName = kSourceName;
  if (!clang.createTarget()) return attempt;
  clang.setTarget(createClangTarget(clang.getTarget(), rules.lax));
  clang.createFileManager();
  clang.createSourceManager();
  clang::SourceManager& sources = clang.getSourceManager();
  sources.setMainFileID(sources.createFileID(llvm::MemoryBufferRef(text, kSourceName)));
  clang.createPreprocessor(clang::TU_Complete);
  clang::Preprocessor& preprocessor = clang.getPreprocessor();
  includePrelude(preprocessor, rules.lax, rules.ownNames);
  preprocessor.addPPCallbacks(std::make_unique<ClockWatcher>(built.repeatable));
  preprocessor.getBuiltinInfo().initializeBuiltins(preprocessor.getIdentifierTable(),
                                                   clang.getLangOpts());
  clang.createASTContext();
  auto owned = clang::CreateLLVMCodeGen(clang, kSourceName, context);
  clang::CodeGenerator& generator = *owned;
  clang.setASTConsumer(std::move(owned));
  clang.createSema(clang::TU_Complete, nullptr);
  ParsedDialect& dialect = installDialect(clang.getSema(), rules.lax, rules.hindsight);

  clang.getDiagnosticClient().BeginSourceFile(clang.getLangOpts(), &preprocessor);
  clang::ParseAST(clang.getSema());
  dialect.addFindings(attempt.hindsight);
  attempt.errors = clang.getDiagnosticClient().getNumErrors();
  if (attempt.errors == 0) attempt.module = generator.ReleaseModule();
  if (attempt.module) {
    finishInlinePtx(*attempt.module, generator);
    // Another object may yet define the function.
    if (options.output == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
      dialect.bindPrototypes(*attempt.module, generator);
    }
  }
  clang.getDiagnosticClient().EndSourceFile();
  return attempt;
}

// Repeats until a pass learns nothing new. For most programs that is the first.
Attempt runLaxly(const Source& source, const BuildOptions& options, const std::string& directory,
                 llvm::LLVMContext& context, Built& built, Rules rules) {
  while (true) {
    Attempt attempt = runClang(source, options, directory, context, built, rules);
    if (attempt.hindsight == rules.hindsight) return attempt;
    rules.hindsight = std::move(attempt.hindsight);
  }
}

}  // namespace

std::unique_ptr<llvm::Module> compileOpenClC(const Source& source, const BuildOptions& options,
                                             const std::string& directory,
                                             llvm::LLVMContext& context, Built& built) {
  // The lax rules could change what a valid program means, so only invalid ones get them.
  Attempt attempt = runClang(source, options, directory, context, built, {});
  if (!attempt.module && !options.standard.starts_with("CLC++")) {
    const Rules rules{.lax = true, .ownNames = attempt.macrosInPlaceOfNames};
    Attempt lax = runLaxly(source, options, directory, context, built, rules);
    if (!lax.module && !options.standardIsChosen) {
      // NVIDIA's driver builds OpenCL C 3.0 when no version is asked for.
      BuildOptions newest = options;
      newest.standard = "CL3.0";
      newest.uniformGroups = true;
      Attempt last = runLaxly(source, newest, directory, context, built, rules);
      if (last.module) lax = std::move(last);
    }
    if (lax.module && attempt.errors != 0 && !options.quiet) {
      const auto lines = llvm::split(attempt.log, '\n');
      const auto first = llvm::find_if(lines, [](auto line) { return line.contains("error: "); });
      const auto [place, reason] = (*first).split("error: ");
      lax.log += (place + "note: accepted though not standard OpenCL C: " + reason + "\n").str();
    }
    if (lax.errors < attempt.errors) attempt = std::move(lax);
  }
  built.log = std::move(attempt.log);
  if (attempt.module) finishClangOutput(*attempt.module, options);
  return std::move(attempt.module);
}

}  // namespace cuttle
