#pragma once

// What OpenCL C forbids, NVIDIA's compiler takes, and Clang has no switch for. Address spaces are
// in clang_target.cpp.

#include <clang/Sema/ExternalSemaSource.h>

#include "frontend/dialect.h"

namespace cuttle {

// A declaration that the source lacks. It is in no scope yet.
clang::FunctionDecl* implicitFunction(clang::Sema& sema, const clang::DeclarationNameInfo& name,
                                      clang::QualType type, clang::StorageClass storage);

class LaxRules : public clang::ExternalSemaSource {
 public:
  LaxRules(clang::Sema& sema, const Hindsight& known) : sema_(sema), known_(known) {}

  // Takes each token before the parser does, and may change it.
  void see(clang::Token& token);

  // Supplies the prelude's names, and declares a function that is called without a declaration:
  // by its later prototype if that is known, or else as C89 does.
  bool LookupUnqualified(clang::LookupResult& result, clang::Scope* scope) override;

  // After parsing: adds those of the functions that were called without a declaration.
  void addLaterPrototypes(Hindsight& hindsight) const;

 private:
  void setPreludeAside();
  clang::NamedDecl* declareImplicitly(const clang::LookupResult& call);
  void declareAhead(clang::LookupResult& call, const Prototype& prototype);
  void allowProgramVariables();
  void allowLocalArraysAnywhere();
  void replaceType(clang::Token& token) const;

  clang::Sema& sema_;
  const Hindsight& known_;
  llvm::DenseMap<const clang::IdentifierInfo*, clang::NamedDecl*> undeclared_;
  bool readingPrototype_ = false;
  llvm::DenseMap<const clang::IdentifierInfo*, clang::NamedDecl*> prelude_;
  int braces_ = 0;
  int parentheses_ = 0;
  const clang::IdentifierInfo* lastName_ = nullptr;  // Of the last token.
  const clang::IdentifierInfo* called_ = nullptr;    // The last token was "(" after this name.
  clang::FunctionDecl* posingAsKernel_ = nullptr;
};

}  // namespace cuttle
