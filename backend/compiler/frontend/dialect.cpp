#include "frontend/dialect.h"

#include <clang/AST/Attr.h>
#include <clang/AST/Mangle.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>
#include <llvm/IR/Module.h>

#include "frontend/inline_ptx.h"
#include "frontend/lax_rules.h"

namespace cuttle {
namespace {

// Programs written for NVIDIA's driver, which lacks these, bring their own.
bool isNewerBuiltin(llvm::StringRef name) {
  constexpr std::array kParts{"sub_group", "work_group_", "_linear_id", "get_enqueued_",
                              "bitfield_", "bit_reverse", "dot_",       "clock_read_",
                              "_half_rt",  "atomic_fetch"};
  return name == "ctz" || name.starts_with("convert_half") ||
         llvm::any_of(kParts, [&](const char* part) { return name.contains(part); });
}

bool haveSameParameters(const clang::FunctionDecl& one, const clang::FunctionDecl& other) {
  return std::ranges::equal(one.parameters(), other.parameters(), [&](auto* left, auto* right) {
    return one.getASTContext().hasSameUnqualifiedType(left->getType(), right->getType());
  });
}

// What its first parameter points to, if anything.
clang::QualType objectOf(const clang::FunctionDecl& atomic) {
  return atomic.param_empty() ? clang::QualType()
                              : atomic.getParamDecl(0)->getType()->getPointeeType();
}

class Dialect : public clang::ExternalSemaSource, public ParsedDialect {
 public:
  // `lax` is null under the standard rules.
  Dialect(clang::Sema& sema, LaxRules* lax, const Hindsight& known)
      : sema_(sema), lax_(lax), known_(known) {}

  void addFindings(Hindsight& hindsight) const override {
    if (lax_) lax_->addLaterPrototypes(hindsight);
  }

  void bindPrototypes(llvm::Module& module, clang::CodeGenerator& generator) override {
    for (llvm::Function& function : llvm::make_early_inc_range(module)) {
      if (!function.isDeclaration() || function.getName().starts_with("_")) continue;
      const auto* own = llvm::dyn_cast_if_present<clang::FunctionDecl>(
          generator.GetDeclForMangledName(function.getName()));
      const clang::FunctionDecl* builtin = own == nullptr ? nullptr : builtinLike(*own);
      if (builtin == nullptr) continue;
      const std::string symbol = clang::ASTNameGenerator(sema_.Context).getName(builtin);
      if (llvm::Function* declared = module.getFunction(symbol)) {
        function.replaceAllUsesWith(declared);
      } else {
        function.setName(symbol);
      }
    }
  }

  bool LookupUnqualified(clang::LookupResult& result, clang::Scope* scope) override {
    const clang::IdentifierInfo* name = result.getLookupName().getAsIdentifierInfo();
    const auto kind = result.getLookupKind();
    if (name == nullptr || name->getBuiltinID() != 0 || sema_.getLangOpts().DeclareOpenCLBuiltins ||
        (kind != clang::Sema::LookupOrdinaryName &&
         kind != clang::Sema::LookupRedeclarationWithLinkage)) {
      return false;
    }
    const bool declaring = result.isForRedeclaration();
    if (declaring && (scope != sema_.TUScope || hidesBuiltin(name->getName()))) return false;
    if (declaring && lax_ && !overloading_) {
      unjoined_.push_back(name);
      return false;
    }
    if (clang::NamedDecl* own = ownFunctions_.lookup(name)) result.addDecl(own);
    for (clang::NamedDecl* overload : builtinsNamed(name)) {
      // Later lookups end at the program's declaration, so its fellows must be beside it.
      if (declaring) sema_.PushOnScopeChains(overload, scope, false);
      result.addDecl(overload);
    }
    result.resolveKind();
    return !result.empty();
  }

  void see(clang::Token& token) {
    for (const clang::IdentifierInfo* name : std::exchange(unjoined_, {})) {
      if (!joinBuiltins(name)) unjoined_.push_back(name);
    }
    if (token.is(clang::tok::identifier)) {
      const clang::IdentifierInfo* name = token.getIdentifierInfo();
      overloading_ |= name->isStr("overloadable") || name->isStr("__overloadable__");
      if (!known_.ambiguousCalls.empty()) settleAmbiguity(token);
    } else if (token.is(clang::tok::kw_asm)) {
      assembly_.emplace();
    } else if (token.isOneOf(clang::tok::colon, clang::tok::coloncolon, clang::tok::semi)) {
      assembly_.reset();
    } else if (assembly_ && token.is(clang::tok::string_literal)) {
      respell(token, assembly_->escape(sema_.PP.getSpelling(token)));
    }
    // The parser looks a declaration up after it has read the token that ends it.
    if (declarationEnded_) overloading_ = false;
    declarationEnded_ = token.isOneOf(clang::tok::semi, clang::tok::l_brace);
    if (lax_) lax_->see(token);
  }

 private:
  // Whether the declaration being read replaces the built-in, rather than joins its overloads.
  [[nodiscard]] bool hidesBuiltin(llvm::StringRef name) const {
    return isNewerBuiltin(name) && (lax_ || !overloading_);
  }

  // Under the lax rules a declaration is made with no built-in in sight, so that none conflicts
  // with it. A function then gets the overloads that it does not replace, as it would otherwise.
  // Returns false while a parameter of the same name hides the declaration.
  bool joinBuiltins(const clang::IdentifierInfo* name) {
    const auto innermost = sema_.IdResolver.begin(name);
    if (innermost == sema_.IdResolver.end()) return true;
    if (!(*innermost)->isDefinedOutsideFunctionOrMethod()) return false;
    auto* own = llvm::dyn_cast<clang::FunctionDecl>(*innermost);
    if (own == nullptr || builtinsNamed(name).empty()) return true;
    ownFunctions_[aliasOf(name)] = own;
    for (clang::NamedDecl* overload : builtinsNamed(name)) {
      if (!haveSameParameters(*own, *overload->getAsFunction())) {
        sema_.PushOnScopeChains(overload, sema_.TUScope, false);
      }
    }
    return true;
  }

  const clang::FunctionDecl* builtinLike(const clang::FunctionDecl& own) {
    if (own.getIdentifier() == nullptr || sema_.getLangOpts().DeclareOpenCLBuiltins) return nullptr;
    for (const clang::NamedDecl* overload : builtinsNamed(own.getIdentifier())) {
      const clang::FunctionDecl* builtin = overload->getAsFunction();
      if (haveSameParameters(own, *builtin) &&
          sema_.Context.hasSameType(own.getReturnType(), builtin->getReturnType())) {
        return builtin;
      }
    }
    return nullptr;
  }

  // A call that fits several overloads equally goes to the program's own function.
  void settleAmbiguity(clang::Token& token) const {
    clang::IdentifierInfo* alias = aliasOf(token.getIdentifierInfo());
    if (ownFunctions_.contains(alias) &&
        known_.ambiguousCalls.contains(token.getLocation().printToString(sema_.SourceMgr))) {
      token.setIdentifierInfo(alias);
    }
  }

  clang::IdentifierInfo* aliasOf(const clang::IdentifierInfo* name) const {
    return sema_.PP.getIdentifierInfo("__own_" + name->getName().str());
  }

  // NVIDIA's atomic_add and its fellows also take 64 bits, as atom_add does, and both families
  // take a pointer that names no address space.
  void addLaxAtomics(const clang::IdentifierInfo* name, std::vector<clang::NamedDecl*>& overloads) {
    clang::ASTContext& ast = sema_.Context;
    if (llvm::StringRef operation = name->getName(); operation.consume_front("atomic_")) {
      for (clang::NamedDecl* overload :
           clangsBuiltins(sema_.PP.getIdentifierInfo("atom_" + operation.str()))) {
        const clang::FunctionDecl& wide = *overload->getAsFunction();
        if (ast.getTypeSize(wide.getReturnType()) != 64) continue;
        overloads.push_back(atomicLike(wide, name, objectOf(wide)));
      }
    }
    for (clang::NamedDecl* overload : std::vector(overloads)) {
      const clang::QualType object = objectOf(*overload->getAsFunction());
      if (object.isNull() || object->isAtomicType() ||
          object.getAddressSpace() != clang::LangAS::opencl_global) {
        continue;
      }
      overloads.push_back(
          atomicLike(*overload->getAsFunction(), name,
                     ast.getAddrSpaceQualType(ast.removeAddrSpaceQualType(object),
                                              ast.getDefaultOpenCLPointeeAddrSpace())));
    }
  }

  clang::FunctionDecl* atomicLike(const clang::FunctionDecl& model,
                                  const clang::IdentifierInfo* name, clang::QualType object) {
    clang::ASTContext& ast = sema_.Context;
    const auto* type = model.getType()->castAs<clang::FunctionProtoType>();
    auto parameters = llvm::to_vector(type->param_types());
    parameters[0] = ast.getPointerType(object);
    clang::FunctionDecl* atomic = implicitFunction(
        sema_, {name, {}},
        ast.getFunctionType(type->getReturnType(), parameters, type->getExtProtoInfo()),
        clang::SC_Extern);
    atomic->addAttr(clang::OverloadableAttr::CreateImplicit(ast));
    return atomic;
  }

  void respell(clang::Token& token, const std::string& text) {
    if (text == sema_.PP.getSpelling(token)) return;
    sema_.PP.CreateString(text, token, token.getLocation(), token.getLocation());
    token.clearFlag(clang::Token::NeedsCleaning);
  }

  // Clang would declare all overloads anew at each use of the name.
  const std::vector<clang::NamedDecl*>& builtinsNamed(const clang::IdentifierInfo* name) {
    const auto [entry, isNew] = builtins_.try_emplace(name);
    if (isNew) {
      entry->second = clangsBuiltins(name);
      if (lax_ && name->getName().starts_with("atom")) addLaxAtomics(name, entry->second);
    }
    return entry->second;
  }

  std::vector<clang::NamedDecl*> clangsBuiltins(const clang::IdentifierInfo* name) {
    clang::LookupResult found(sema_, name, {}, clang::Sema::LookupOrdinaryName);
    auto& language = const_cast<clang::LangOptions&>(sema_.getLangOpts());
    language.DeclareOpenCLBuiltins = true;
    sema_.LookupBuiltin(found);
    language.DeclareOpenCLBuiltins = false;
    return {found.begin(), found.end()};
  }

  clang::Sema& sema_;
  llvm::IntrusiveRefCntPtr<LaxRules> lax_;
  const Hindsight& known_;
  std::vector<const clang::IdentifierInfo*> unjoined_;  // Just declared, at program scope.
  llvm::DenseMap<const clang::IdentifierInfo*, clang::NamedDecl*> ownFunctions_;  // By alias.
  bool overloading_ = false;  // The declaration being read has the overloadable attribute.
  bool declarationEnded_ = false;
  std::optional<PercentEscaper> assembly_;  // Of the asm statement whose text is being read.
  llvm::DenseMap<const clang::IdentifierInfo*, std::vector<clang::NamedDecl*>> builtins_;
};

}  // namespace

ParsedDialect& installDialect(clang::Sema& sema, bool lax, const Hindsight& known) {
  const auto rules = lax ? llvm::makeIntrusiveRefCnt<LaxRules>(sema, known) : nullptr;
  const auto dialect = llvm::makeIntrusiveRefCnt<Dialect>(sema, rules.get(), known);
  sema.addExternalSource(dialect);
  if (rules) sema.addExternalSource(rules);
  // The watcher is given the parser's own token.
  sema.PP.setTokenWatcher(
      [dialect](const clang::Token& seen) { dialect->see(const_cast<clang::Token&>(seen)); });
  return *dialect;
}

}  // namespace cuttle
