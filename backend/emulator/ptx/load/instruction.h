#pragma once

// One parsed instruction, and what a decoder needs to turn it into steps.

#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "load/symbols.h"

namespace cuttle::ptx {

struct Operand {
  enum class Form : U8 {
    Register,
    Number,
    Name,     // A variable, function, label, special register or the sink "_".
    List,     // {a, b}, (a, b) or a vector register.
    Pair,     // a|b
    Address,  // [a+4], or [a, {b, c}] for an image.
  };

  Form form = Form::Number;
  bool inverted = false;  // !a
  bool negated = false;   // -a
  Type type;              // A register's.
  Value value;            // A register's.
  Number number;          // Or the offset after a name or a register.
  std::string_view name;
  std::string_view selector;  // The x of %tid.x, or the b0 of a.b0.
  const Symbol* symbol = nullptr;
  std::vector<Operand> parts;
};

// Whether a register may be wider than the instruction's type, as for ld, st and cvt.
enum class Fit : U8 { Exact, Loose };

class Instruction {
 public:
  // Reads what follows the instruction's name, with the semicolon.
  Instruction(std::string_view name, Lexer& lexer, Symbols& symbols, Builder& builder,
              Program& program);
  void decode();

  [[nodiscard]] std::string_view name() const { return name_; }

  // Each modifier is taken once. One that no decoder takes makes the instruction unknown.
  bool take(std::string_view modifier);
  [[nodiscard]] bool has(std::string_view modifier) const;
  std::optional<U32> takeOneOf(std::initializer_list<std::string_view> choices);
  U32 requireOneOf(std::initializer_list<std::string_view> choices);
  void ignoreStartingWith(std::string_view prefix);
  Type takeType();
  std::optional<Type> takeOptionalType();
  Space takeSpace();
  U32 takeVectorLength();
  [[nodiscard]] Type peekType() const;

  [[nodiscard]] std::size_t operandCount() const { return operands_.size(); }
  const Operand& operand(std::size_t index);
  // The elements of a vector operand. A scalar counts as a vector of one.
  std::span<const Operand> elements(const Operand& operand, std::size_t count) const;

  Value read(const Operand& operand, Type type, Fit fit = Fit::Exact);
  Value read(std::size_t index, Type type, Fit fit = Fit::Exact) {
    return read(operand(index), type, fit);
  }
  U64 readInteger(std::size_t index);
  // These use the value up.
  void write(const Operand& operand, Value value, Type type, Fit fit = Fit::Exact);
  void writeResult(Value value, Type type, Fit fit = Fit::Exact) {
    write(operand(0), value, type, fit);
  }

  Value apply(Operation operation, std::initializer_list<Value> inputs = {}, U64 immediate = 0);
  Value constant(U32 bits) { return builder.constant(Row::Narrow, bits); }

  [[noreturn]] void unknown() const;
  [[noreturn]] void fail(std::string_view problem) const;

  Symbols& symbols;
  Builder& builder;
  Program& program;

 private:
  struct Modifier {
    std::string_view text;
    bool taken = false;
  };

  template <typename Parse>
  auto takeFirst(Parse parse) -> decltype(parse(std::string_view{}));
  Operand parseOperand(int depth);
  Operand parseGroup(Operand::Form form, std::string_view close, int depth);
  Operand parseNamed();
  void checkFit(const Operand& operand, Type type, Fit fit) const;

  Lexer& lexer_;
  std::string_view name_;
  std::vector<Modifier> modifiers_;
  std::vector<Operand> operands_;
  std::size_t operandsRead_ = 0;
};

}  // namespace cuttle::ptx
