#include "load/variables.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <format>

namespace cuttle::ptx {
namespace {

constexpr U32 kMaxVariableBytes = 1 << 28;
constexpr std::size_t kMaxDimensions = 16;

U32 parseAlignment(Lexer& lexer) {
  const U32 alignment = lexer.integerUpTo(kMaxAlignment);
  if (!std::has_single_bit(alignment)) lexer.fail("An alignment must be a power of two.");
  return alignment;
}

}  // namespace

VariableType parseVariableType(Lexer& lexer) {
  VariableType result;
  std::optional<Type> type;
  std::optional<U32> alignment;
  while (lexer.at(TokenKind::Directive)) {
    if (lexer.acceptDirective("align")) {
      alignment = parseAlignment(lexer);
    } else if (lexer.acceptDirective("v2")) {
      result.elements = 2;
    } else if (lexer.acceptDirective("v4")) {
      result.elements = 4;
    } else if (lexer.acceptDirective("attribute")) {
      lexer.skipPast(")");
    } else if (lexer.acceptDirective("ptr")) {  // The rest describes what it points to.
      if (lexer.at(TokenKind::Directive) && spaceNamed(lexer.peek().text)) lexer.next();
      if (lexer.acceptDirective("align")) parseAlignment(lexer);
    } else {
      const std::optional<Type> named = typeNamed(lexer.peek().text);
      if (type || !named) lexer.unexpected();
      type = named;
      lexer.next();
    }
  }
  if (!type) lexer.fail("The declaration has no type.");
  result.type = *type;
  result.alignment = alignment.value_or(std::max(1U, type->bytes() * result.elements));
  return result;
}

Declarator parseDeclarator(Lexer& lexer, const VariableType& type) {
  if (type.type.kind == Kind::Predicate) lexer.fail("A predicate must be a register.");
  Declarator result{.name = lexer.expect(TokenKind::Name), .bytes = type.type.bytes()};
  std::vector<U32> dimensions;
  while (lexer.accept("[")) {
    if (dimensions.size() == kMaxDimensions) lexer.fail("The array has too many dimensions.");
    if (dimensions.empty() && lexer.at("]")) {
      result.unsized = true;
      dimensions.push_back(0);
    } else {
      dimensions.push_back(lexer.integerUpTo(kMaxVariableBytes));
    }
    lexer.expect("]");
  }
  if (type.elements > 1) dimensions.push_back(type.elements);
  for (; !dimensions.empty(); dimensions.pop_back()) {
    result.bytes *= dimensions.back();
    if (result.bytes > kMaxVariableBytes) lexer.fail("The variable is too large.");
    result.strides.insert(result.strides.begin(), result.bytes);
  }
  return result;
}

void VariableParser::parse(Space space, bool external) {
  const VariableType type = parseVariableType(lexer_);
  do {
    if (space == Space::Generic) {
      parseRegisters(type);
      continue;
    }
    const Declarator declarator = parseDeclarator(lexer_, type);
    if (space == Space::Shared) {
      defineShared(type, declarator, external);
    } else if (space == Space::Global || space == Space::Constant) {
      // Nothing is linked, so an external variable is an error only where it is used.
      if (!external) defineGlobal(space, type, declarator);
    } else {
      if (symbols_.atModuleScope()) lexer_.fail("This variable must be inside a function.");
      const U32 offset = symbols_.allocateInFrame(declarator.bytes, type.alignment);
      symbols_.declare(
          declarator.name,
          {.space = space, .inFrame = true, .place = offset, .bytes = declarator.bytes});
    }
  } while (lexer_.accept(","));
  lexer_.expect(";");
}

void VariableParser::parseRegisters(const VariableType& type) {
  const std::string_view name = lexer_.expect(TokenKind::Name);
  if (!lexer_.accept("<")) {
    symbols_.declareRegister(name, type.type, type.elements);
    return;
  }
  symbols_.declareRegisters(name, lexer_.integerUpTo(~U32{0}), type.type, type.elements);
  lexer_.expect(">");
}

void VariableParser::defineShared(const VariableType& type, const Declarator& declarator,
                                  bool external) {
  symbols_.declare(declarator.name,
                   {.space = Space::Shared, .place = program_.sharedVariables.size()});
  program_.sharedVariables.push_back(
      {static_cast<U32>(declarator.bytes), type.alignment, external});
}

void VariableParser::reserve(U64 end) {
  if (end > kMaxVariableBytes) lexer_.fail("The module's variables are too large.");
  if (end > program_.variables.size()) program_.variables.resize(end);
}

void VariableParser::defineGlobal(Space space, const VariableType& type,
                                  const Declarator& declarator) {
  // No variable is at the null .const address.
  const U64 offset = alignUp(std::max<U64>(program_.variables.size(), 1), type.alignment);
  symbols_.declare(declarator.name, {.space = space, .place = offset});
  U64 bytes = declarator.bytes;
  reserve(offset + bytes);
  if (lexer_.accept("=")) {
    bytes = std::max(bytes, parseInitializer(type.type, declarator, 0, offset));
    reserve(offset + bytes);
  }
  if (symbols_.atModuleScope()) {
    program_.variableExtents[std::string(declarator.name)] = {offset, bytes};
  }
}

U64 VariableParser::parseInitializer(Type type, const Declarator& declarator, std::size_t level,
                                     U64 offset) {
  if (level == declarator.strides.size()) {
    parseElement(type, offset);
    return type.bytes();
  }
  lexer_.expect("{");
  U64 bytes = 0;
  if (!lexer_.at("}")) {
    do {
      bytes += parseInitializer(type, declarator, level + 1, offset + bytes);
    } while (lexer_.accept(","));
  }
  lexer_.expect("}");
  if (level == 0 && declarator.unsized) return bytes;
  if (bytes > declarator.strides[level]) lexer_.fail("The initialiser has too many values.");
  return declarator.strides[level];
}

void VariableParser::parseElement(Type type, U64 offset) {
  reserve(offset + type.bytes());
  Relocation relocation;
  if (lexer_.at(TokenKind::Name)) {
    relocation = parseAddress();
  } else {
    const Number number = lexer_.expression();
    if (lexer_.accept("(")) {  // A mask, which picks one byte of an address.
      relocation = parseAddress();
      relocation.shift = std::countr_zero(number.bits) % 64;
      lexer_.expect(")");
    } else {
      const std::optional<U64> bits = number.as(type);
      if (!bits) lexer_.fail("The value does not suit the variable's type.");
      std::memcpy(&program_.variables[offset], &*bits, type.bytes());
      return;
    }
  }
  relocation.offset = offset;
  relocation.bytes = type.bytes();
  relocations_.push_back(relocation);
}

VariableParser::Relocation VariableParser::parseAddress() {
  std::string_view name = lexer_.expect(TokenKind::Name);
  const bool generic = name == "generic" && lexer_.accept("(");
  if (generic) {
    name = lexer_.expect(TokenKind::Name);
    lexer_.expect(")");
  }
  const Symbol* symbol = symbols_.find(name);
  if (symbol != nullptr && symbol->role == Symbol::Role::Function) {
    program_.functions[symbol->place].addressTaken = true;
    return {.target = kFunctionWindow + symbol->place};
  }
  if (symbol == nullptr || symbol->role != Symbol::Role::Variable ||
      (symbol->space != Space::Global && symbol->space != Space::Constant)) {
    lexer_.fail(std::format("'{}' is not a .global or .const variable.", name));
  }
  return {.target = symbol->place + lexer_.offset(),
          .amongVariables = generic || symbol->space == Space::Global};
}

void VariableParser::finish() {
  for (const Relocation& relocation : relocations_) {
    const U64 base = relocation.amongVariables ? program_.variablesAddress() : 0;
    const U64 value = (base + relocation.target) >> relocation.shift;
    std::memcpy(&program_.variables[relocation.offset], &value, relocation.bytes);
  }
}

}  // namespace cuttle::ptx
