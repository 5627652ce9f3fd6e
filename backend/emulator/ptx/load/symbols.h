#pragma once

// The names that are in scope.

#include <deque>
#include <string_view>
#include <unordered_map>

#include "load/builder.h"
#include "load/lexer.h"

namespace cuttle::ptx {

struct Symbol {
  enum class Role : U8 { Register, Variable, Function, BranchTable, Prototype };

  Role role = Role::Variable;
  Type type;
  U32 elements = 1;             // Of a vector register.
  std::array<Value, 4> values;  // Of a register.
  Space space = Space::Global;
  bool inFrame = false;  // A .local variable, or a .param one that no kernel receives.
  // The number of a function, a branch table or a .shared variable, or a variable's offset.
  U64 place = 0;
  U64 bytes = 0;
};

class Symbols {
 public:
  explicit Symbols(const Lexer& lexer) : lexer_(lexer) {}

  [[nodiscard]] bool atModuleScope() const { return scopes_.size() == 1; }
  void open(Builder& builder);
  void close();

  void declare(std::string_view name, const Symbol& symbol);
  void declareRegister(std::string_view name, Type type, U32 elements);
  void declareRegisters(std::string_view prefix, U32 count, Type type, U32 elements);
  const Symbol* find(std::string_view name);

  U32 allocateInFrame(U64 bytes, U32 alignment);

  BlockId label(std::string_view name);
  BlockId defineLabel(std::string_view name);
  std::vector<std::vector<BlockId>> branchTables;

 private:
  struct RegisterRange {
    U32 count = 0;
    Type type;
    U32 elements = 1;
  };
  struct Label {
    BlockId block = 0;
    bool defined = false;
  };
  struct Scope {
    std::unordered_map<std::string_view, Symbol> symbols;
    std::unordered_map<std::string_view, RegisterRange> ranges;
    std::unordered_map<std::string_view, Label> labels;
    U32 frameBytes = 0;
  };

  Symbol newRegister(Type type, U32 elements);
  Label& labelHere(std::string_view name);

  const Lexer& lexer_;
  Builder* builder_ = nullptr;
  std::deque<Scope> scopes_{1};
};

}  // namespace cuttle::ptx
