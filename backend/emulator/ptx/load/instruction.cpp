#include "load/instruction.h"

#include <algorithm>
#include <format>

#include "instructions/families.h"

namespace cuttle::ptx {
namespace {

constexpr std::size_t kMaxModifiers = 16;
constexpr int kMaxOperandDepth = 2;

const DecoderTable& decoders() {
  static const DecoderTable& table = *[] {
    auto* all = new DecoderTable;  // Outlives exit handlers that load modules.
    for (const auto add : {addArithmetic, addBitwise, addVideo, addComparisons, addConversions,
                           addMoves, addMemoryAccesses, addAtomics, addCollectives, addControlFlow,
                           addTextures, addSurfaces}) {
      add(*all);
    }
    return all;
  }();
  return table;
}

}  // namespace

Instruction::Instruction(std::string_view name, Lexer& lexer, Symbols& symbols, Builder& builder,
                         Program& program)
    : symbols(symbols), builder(builder), program(program), lexer_(lexer), name_(name) {
  modifiers_.reserve(4);
  while (lexer.at(TokenKind::Directive)) {
    if (modifiers_.size() == kMaxModifiers) unknown();
    modifiers_.push_back({lexer.next().text});
  }
  if (!decoders().contains(name)) unknown();
  if (lexer.accept(";")) return;
  operands_.reserve(4);
  do {
    Operand operand = parseOperand(0);
    if (lexer.accept("|")) {
      Operand pair{.form = Operand::Form::Pair};
      pair.parts.push_back(std::move(operand));
      pair.parts.push_back(parseOperand(0));
      operand = std::move(pair);
    }
    operands_.push_back(std::move(operand));
  } while (lexer.accept(","));
  lexer.expect(";");
}

Operand Instruction::parseOperand(int depth) {
  if (depth > kMaxOperandDepth) lexer_.unexpected();
  if (lexer_.accept("{")) return parseGroup(Operand::Form::List, "}", depth);
  if (lexer_.accept("[")) return parseGroup(Operand::Form::Address, "]", depth);
  if (name_ == "call" && lexer_.accept("(")) return parseGroup(Operand::Form::List, ")", depth);
  const bool inverted = lexer_.accept("!");
  const bool negated = name_ == "vmad" && lexer_.accept("-");
  Operand operand =
      lexer_.at(TokenKind::Name) ? parseNamed() : Operand{.number = lexer_.expression()};
  operand.inverted = inverted;
  operand.negated = negated;
  return operand;
}

Operand Instruction::parseGroup(Operand::Form form, std::string_view close, int depth) {
  Operand group{.form = form};
  if (form == Operand::Form::List && lexer_.accept(close)) return group;
  do {
    group.parts.push_back(parseOperand(depth + 1));
  } while (lexer_.accept(","));
  lexer_.expect(close);
  return group;
}

Operand Instruction::parseNamed() {
  Operand operand{.form = Operand::Form::Name, .name = lexer_.next().text};
  if (operand.name == "WARP_SZ") return {.number = {.bits = kLanes}};
  if (lexer_.at(TokenKind::Directive)) operand.selector = lexer_.next().text;
  operand.number.bits = lexer_.offset();
  const Symbol* symbol = operand.symbol = symbols.find(operand.name);
  if (symbol == nullptr || symbol->role != Symbol::Role::Register) return operand;

  operand.form = Operand::Form::Register;
  operand.type = symbol->type;
  operand.value = symbol->values[0];
  if (symbol->elements == 1) return operand;
  if (operand.selector.empty()) {
    Operand list{.form = Operand::Form::List};
    for (U32 index = 0; index < symbol->elements; ++index) {
      list.parts.emplace_back(operand).value = symbol->values[index];
    }
    return list;
  }
  const std::size_t letter = std::string_view("xyzwrgba").find(operand.selector[0]);
  if (letter == std::string_view::npos || letter % 4 >= symbol->elements) {
    fail("names an element that the vector lacks");
  }
  operand.value = symbol->values[letter % 4];
  operand.selector = {};
  return operand;
}

void Instruction::decode() {
  decoders().at(name_)(*this);
  if (!std::ranges::all_of(modifiers_, &Modifier::taken)) unknown();
  if (operandsRead_ < operands_.size()) fail("has too many operands");
}

template <typename Parse>
auto Instruction::takeFirst(Parse parse) -> decltype(parse(std::string_view{})) {
  for (Modifier& modifier : modifiers_) {
    if (modifier.taken) continue;
    if (const auto found = parse(modifier.text)) {
      modifier.taken = true;
      return found;
    }
  }
  return {};
}

bool Instruction::take(std::string_view modifier) {
  return takeFirst([&](std::string_view text) { return text == modifier; });
}

bool Instruction::has(std::string_view modifier) const {
  return std::ranges::contains(modifiers_, modifier, &Modifier::text);
}

std::optional<U32> Instruction::takeOneOf(std::initializer_list<std::string_view> choices) {
  return takeFirst([&](std::string_view text) -> std::optional<U32> {
    const auto* found = std::ranges::find(choices, text);
    if (found == choices.end()) return std::nullopt;
    return found - choices.begin();
  });
}

U32 Instruction::requireOneOf(std::initializer_list<std::string_view> choices) {
  const std::optional<U32> choice = takeOneOf(choices);
  if (!choice) unknown();
  return *choice;
}

void Instruction::ignoreStartingWith(std::string_view prefix) {
  for (Modifier& modifier : modifiers_) modifier.taken |= modifier.text.starts_with(prefix);
}

std::optional<Type> Instruction::takeOptionalType() { return takeFirst(typeNamed); }

Type Instruction::takeType() {
  const std::optional<Type> type = takeOptionalType();
  if (!type) unknown();
  return *type;
}

Type Instruction::peekType() const {
  for (const Modifier& modifier : modifiers_) {
    if (const std::optional<Type> type = typeNamed(modifier.text)) return *type;
  }
  unknown();
}

Space Instruction::takeSpace() { return takeFirst(spaceNamed).value_or(Space::Generic); }

U32 Instruction::takeVectorLength() {
  const std::optional<U32> choice = takeOneOf({"v2", "v4", "v8"});
  return choice ? 2U << *choice : 1;
}

const Operand& Instruction::operand(std::size_t index) {
  if (index >= operands_.size()) fail("has too few operands");
  operandsRead_ = std::max(operandsRead_, index + 1);
  return operands_[index];
}

std::span<const Operand> Instruction::elements(const Operand& operand, std::size_t count) const {
  std::span<const Operand> all(&operand, 1);
  if (operand.form == Operand::Form::List) all = operand.parts;
  if (all.size() != count) fail(std::format("needs a vector of {}", count));
  return all;
}

void Instruction::checkFit(const Operand& operand, Type type, Fit fit) const {
  if (operand.form != Operand::Form::Register) {
    if (operand.name.empty() || operand.symbol != nullptr) fail("has an operand of the wrong kind");
    fail(std::format("names '{}', which is not declared", operand.name));
  }
  const bool wider =
      fit == Fit::Loose && type.kind != Kind::Predicate && operand.type.bits > type.bits;
  if (operand.type.bits != type.bits && !wider) {
    fail(std::format("cannot use '{}', which has {} bits", operand.name, operand.type.bits));
  }
}

Value Instruction::read(const Operand& operand, Type type, Fit fit) {
  if (operand.inverted && type.kind != Kind::Predicate) fail("inverts what is not a predicate");
  Value value = operand.value;
  if (operand.form == Operand::Form::Number) {
    const std::optional<U64> bits = operand.number.as(type);
    if (!bits) fail("has a constant of the wrong type");
    value = builder.constant(type.row(), *bits);
  } else if (const std::optional<Value> named = readNamed(*this, operand)) {
    if (type.kind == Kind::Predicate) fail("needs a predicate");
    return resized(*this, *named, type.row(), false);
  } else {
    checkFit(operand, type, fit);
    if (operand.number.bits != 0) fail("adds an offset to a register");
  }
  return operand.inverted ? inverse(*this, value) : resized(*this, value, type.row(), false);
}

U64 Instruction::readInteger(std::size_t index) {
  if (operand(index).form != Operand::Form::Number) fail("needs a constant");
  return operand(index).number.bits;
}

void Instruction::write(const Operand& operand, Value value, Type type, Fit fit) {
  if (operand.name == "_") return;
  checkFit(operand, type, fit);
  if (value.row != type.row()) unknown();
  builder.copy(operand.value, resized(*this, value, operand.value.row, type.isSigned()));
}

Value Instruction::apply(Operation operation, std::initializer_list<Value> inputs, U64 immediate) {
  if (operation.run == nullptr) unknown();
  return builder.apply(operation, inputs, immediate);
}

void Instruction::unknown() const { fail("is unknown"); }

void Instruction::fail(std::string_view problem) const {
  std::string spelling(name_);
  for (const Modifier& modifier : modifiers_) spelling.append(".").append(modifier.text);
  lexer_.fail(std::format("The instruction '{}' {}.", spelling, problem));
}

}  // namespace cuttle::ptx
