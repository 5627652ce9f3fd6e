#pragma once

// Declarations of variables, and their initial values.

#include <optional>
#include <vector>

#include "load/symbols.h"

namespace cuttle::ptx {

// What stands between a declaration's state space and its first name.
struct VariableType {
  Type type;
  U32 elements = 1;
  U32 alignment = 1;
};

struct Declarator {
  std::string_view name;
  U64 bytes = 0;
  std::vector<U64> strides;  // The bytes that each level of braces initialises, outermost first.
  bool unsized = false;
};

VariableType parseVariableType(Lexer& lexer);
Declarator parseDeclarator(Lexer& lexer, const VariableType& type);

class VariableParser {
 public:
  VariableParser(Lexer& lexer, Symbols& symbols, Program& program)
      : lexer_(lexer), symbols_(symbols), program_(program) {}

  void parse(Space space, bool external);  // What follows the state space, with the semicolon.
  void finish();                           // Once the variables' block has stopped moving.

 private:
  // An address in an initialiser, or one byte of it.
  struct Relocation {
    U64 offset = 0;
    U32 bytes = 0;
    U32 shift = 0;
    U64 target = 0;
    bool amongVariables = false;
  };

  void parseRegisters(const VariableType& type);
  void defineShared(const VariableType& type, const Declarator& declarator, bool external);
  void defineGlobal(Space space, const VariableType& type, const Declarator& declarator);
  U64 parseInitializer(Type type, const Declarator& declarator, std::size_t level, U64 offset);
  void parseElement(Type type, U64 offset);
  Relocation parseAddress();
  void reserve(U64 end);

  Lexer& lexer_;
  Symbols& symbols_;
  Program& program_;
  std::vector<Relocation> relocations_;
};

}  // namespace cuttle::ptx
