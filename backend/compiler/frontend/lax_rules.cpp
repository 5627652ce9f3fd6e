#include "frontend/lax_rules.h"

#include <clang/AST/Attr.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Scope.h>
#include <clang/Sema/Sema.h>
#include <cuttle/language.h>

namespace cuttle {

void LaxRules::see(clang::Token& token) {
  using namespace clang::tok;
  if (sema_.getLangOpts().OpenCLVersion < 200) allowProgramVariables();
  if (prelude_.empty() && !sema_.SourceMgr.isInSystemHeader(token.getLocation())) setPreludeAside();
  braces_ += int{token.is(l_brace)} - int{token.is(r_brace)};
  parentheses_ += int{token.is(l_paren)} - int{token.is(r_paren)};
  called_ = token.is(l_paren) ? lastName_ : nullptr;
  lastName_ = token.is(identifier) ? token.getIdentifierInfo() : nullptr;
  if (lastName_ != nullptr) replaceType(token);
  allowLocalArraysAnywhere();
}

bool LaxRules::LookupUnqualified(clang::LookupResult& result, clang::Scope* /*scope*/) {
  const clang::IdentifierInfo* name = result.getLookupName().getAsIdentifierInfo();
  if (!result.empty() || name == nullptr || result.isForRedeclaration() ||
      result.getLookupKind() != clang::Sema::LookupOrdinaryName) {
    return false;
  }
  clang::NamedDecl* found = prelude_.lookup(name);
  if (found == nullptr && name == called_ && name->getBuiltinID() == 0 &&
      sema_.getCurFunctionDecl() != nullptr) {
    found = declareImplicitly(result);
  }
  if (found != nullptr) result.addDecl(found);
  return found != nullptr;
}

// Out of scope, the prelude's types and constants leave their names, such as half4, to the program.
void LaxRules::setPreludeAside() {
  for (clang::Decl* declaration : llvm::to_vector(sema_.TUScope->decls())) {
    if (!llvm::isa<clang::TypedefNameDecl, clang::EnumConstantDecl>(declaration)) continue;
    auto* named = llvm::cast<clang::NamedDecl>(declaration);
    sema_.TUScope->RemoveDecl(named);
    sema_.IdResolver.RemoveDecl(named);
    prelude_[named->getIdentifier()] = named;
  }
}

clang::NamedDecl* LaxRules::declareImplicitly(const clang::LookupResult& call) {
  clang::ASTContext& ast = sema_.getASTContext();
  const clang::QualType type =
      ast.getFunctionNoProtoType(ast.IntTy, ast.getTargetInfo().getDefaultCallingConv());
  auto* function = clang::FunctionDecl::Create(ast, ast.getTranslationUnitDecl(), call.getNameLoc(),
                                               call.getNameLoc(), call.getLookupName(), type,
                                               nullptr, clang::SC_Extern, false, false, false);
  function->setImplicit();
  // A definition that disagrees is then an error.
  sema_.PushOnScopeChains(function, sema_.TUScope, false);
  return function;
}

// The types and macros of the program's own version are in place by its first token, so
// it is free to use the later names.
void LaxRules::allowProgramVariables() {
  const_cast<clang::LangOptions&>(sema_.getLangOpts()).OpenCLVersion = 300;
  for (const std::string_view feature : kLanguageFeatures) {
    sema_.getOpenCLOptions().support(feature, feature != "__opencl_c_generic_address_space");
  }
  for (const char* keyword : {"pipe", "generic"}) {
    sema_.PP.getIdentifierInfo(keyword)->revertTokenIDToIdentifier();
  }
}

// Clang wants local and constant variables in the outermost block of a kernel, so every block
// looks like one until its function ends.
void LaxRules::allowLocalArraysAnywhere() {
  if (braces_ == 0) {
    if (posingAsKernel_ != nullptr) posingAsKernel_->dropAttr<clang::DeviceKernelAttr>();
    posingAsKernel_ = nullptr;
    return;
  }
  clang::Scope* scope = sema_.getCurScope();
  if (scope->isCompoundStmtScope()) scope->AddFlags(clang::Scope::FnScope);
  clang::FunctionDecl* function = sema_.getCurFunctionDecl();
  if (function != nullptr && !function->hasAttr<clang::DeviceKernelAttr>()) {
    function->addAttr(clang::DeviceKernelAttr::CreateImplicit(sema_.getASTContext()));
    posingAsKernel_ = function;
  }
}

// Clang goes by the name in refusing a size_t as a kernel's argument, and wants a program's
// samplers const. The prelude has both replacements.
void LaxRules::replaceType(clang::Token& token) const {
  if (braces_ != 0) return;
  if (lastName_->isStr(parentheses_ == 0 ? "sampler_t" : "size_t")) {
    token.setIdentifierInfo(
        sema_.PP.getIdentifierInfo(parentheses_ == 0 ? "__const_sampler_t" : "ulong"));
  }
}

}  // namespace cuttle
