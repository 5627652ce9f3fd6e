#include "frontend/lax_rules.h"

#include <clang/AST/Attr.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Scope.h>
#include <clang/Sema/Sema.h>
#include <cuttle/language.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace cuttle {

clang::FunctionDecl* implicitFunction(clang::Sema& sema, const clang::DeclarationNameInfo& name,
                                      clang::QualType type, clang::StorageClass storage) {
  clang::ASTContext& ast = sema.getASTContext();
  const auto* prototype = type->getAs<clang::FunctionProtoType>();
  auto* function = clang::FunctionDecl::Create(ast, ast.getTranslationUnitDecl(), name.getLoc(),
                                               name.getLoc(), name.getName(), type, nullptr,
                                               storage, false, false, prototype != nullptr);
  function->setImplicit();
  if (prototype == nullptr) return function;
  function->setParams(llvm::map_to_vector(prototype->param_types(), [&](clang::QualType parameter) {
    return sema.BuildParmVarDeclForTypedef(function, name.getLoc(), parameter);
  }));
  return function;
}

void LaxRules::see(clang::Token& token) {
  using namespace clang::tok;
  if (readingPrototype_) return;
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
  if (clang::NamedDecl* found = prelude_.lookup(name)) {
    result.addDecl(found);
  } else if (name == called_ && name->getBuiltinID() == 0 &&
             sema_.getCurFunctionDecl() != nullptr) {
    const auto later = known_.laterFunctions.find(name->getName().str());
    if (later == known_.laterFunctions.end()) {
      result.addDecl(declareImplicitly(result));
    } else {
      for (const Prototype& prototype : later->second) declareAhead(result, prototype);
      result.resolveKind();
    }
  }
  return !result.empty();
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

// It stays out of scope, so that any later declaration is accepted and can be learnt.
clang::NamedDecl* LaxRules::declareImplicitly(const clang::LookupResult& call) {
  clang::NamedDecl*& function = undeclared_[call.getLookupName().getAsIdentifierInfo()];
  if (function == nullptr) {
    const clang::ASTContext& ast = sema_.getASTContext();
    function = implicitFunction(
        sema_, call.getLookupNameInfo(),
        ast.getFunctionNoProtoType(ast.IntTy, ast.getTargetInfo().getDefaultCallingConv()),
        clang::SC_Extern);
  }
  return function;
}

void LaxRules::addLaterPrototypes(Hindsight& hindsight) const {
  for (const clang::Decl* declaration : sema_.Context.getTranslationUnitDecl()->decls()) {
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    if (function == nullptr || !function->isFirstDecl() ||
        !undeclared_.contains(function->getIdentifier())) {
      continue;
    }
    const auto spell = [&](clang::QualType type) {
      return type.getUnqualifiedType().getAsString(sema_.Context.getPrintingPolicy());
    };
    Prototype prototype{.types = {spell(function->getReturnType())},
                        .isStatic = function->isStatic(),
                        .isKernel = function->hasAttr<clang::DeviceKernelAttr>(),
                        .isOverloadable = function->hasAttr<clang::OverloadableAttr>()};
    for (const clang::ParmVarDecl* parameter : function->parameters()) {
      prototype.types.push_back(spell(parameter->getType()));
    }
    hindsight.laterFunctions[function->getName().str()].push_back(std::move(prototype));
  }
}

void LaxRules::declareAhead(clang::LookupResult& call, const Prototype& prototype) {
  clang::ASTContext& ast = sema_.getASTContext();
  const llvm::SaveAndRestore reading(readingPrototype_, true);
  llvm::SmallVector<clang::QualType> types;
  for (const std::string& text : prototype.types) {
    const clang::TypeResult type =
        sema_.ParseTypeFromStringCallback(text, "<later declaration>", call.getNameLoc());
    if (!type.isUsable()) return;
    types.push_back(clang::Sema::GetTypeFromParser(type.get()));
  }
  const auto parameterTypes = llvm::ArrayRef(types).drop_front();
  const clang::FunctionProtoType::ExtProtoInfo convention(
      prototype.isKernel ? clang::CC_DeviceKernel : ast.getTargetInfo().getDefaultCallingConv());
  clang::FunctionDecl* function =
      implicitFunction(sema_, call.getLookupNameInfo(),
                       ast.getFunctionType(types.front(), parameterTypes, convention),
                       prototype.isStatic ? clang::SC_Static : clang::SC_Extern);
  if (prototype.isKernel) {
    function->addAttr(
        clang::DeviceKernelAttr::CreateImplicit(ast, {}, clang::DeviceKernelAttr::Keyword_kernel));
  }
  if (prototype.isOverloadable) function->addAttr(clang::OverloadableAttr::CreateImplicit(ast));
  // A definition that disagrees is then an error.
  sema_.PushOnScopeChains(function, sema_.TUScope, false);
  call.addDecl(function);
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
