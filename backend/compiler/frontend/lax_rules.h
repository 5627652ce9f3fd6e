#pragma once

// What OpenCL C forbids, NVIDIA's compiler takes, and Clang has no switch for. Address spaces are
// in clang_target.cpp.

#include <clang/Sema/ExternalSemaSource.h>

namespace cuttle {

class LaxRules : public clang::ExternalSemaSource {
 public:
  explicit LaxRules(clang::Sema& sema) : sema_(sema) {}

  // Takes each token before the parser does, and may change it.
  void see(clang::Token& token);

  // Supplies the prelude's names, and declares a function that is called without a declaration,
  // as C89 does.
  bool LookupUnqualified(clang::LookupResult& result, clang::Scope* scope) override;

 private:
  void setPreludeAside();
  clang::NamedDecl* declareImplicitly(const clang::LookupResult& call);
  void allowProgramVariables();
  void allowLocalArraysAnywhere();
  void replaceType(clang::Token& token) const;

  clang::Sema& sema_;
  llvm::DenseMap<const clang::IdentifierInfo*, clang::NamedDecl*> prelude_;
  int braces_ = 0;
  int parentheses_ = 0;
  const clang::IdentifierInfo* lastName_ = nullptr;  // Of the last token.
  const clang::IdentifierInfo* called_ = nullptr;    // The last token was "(" after this name.
  clang::FunctionDecl* posingAsKernel_ = nullptr;
};

}  // namespace cuttle
