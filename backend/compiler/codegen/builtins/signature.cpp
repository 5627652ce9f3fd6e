#include "codegen/builtins/signature.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Demangle/Demangle.h>

#include <algorithm>

namespace cuttle::builtins {
namespace {

// Reads a demangled type, such as "unsigned int vector[4] const AS1*".
ValueType parseValueType(llvm::StringRef text) {
  ValueType type;
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(text, words, " *");
  unsigned width = 1;
  for (llvm::StringRef word : words) {
    if (const auto scalar = scalarNamed(word)) {
      type = *scalar;
    } else if (word.consume_front("vector[")) {
      word.consumeInteger(10, width);
    }
  }
  if (llvm::is_contained(words, "unsigned")) type.kind = ValueType::Kind::Unsigned;
  type.width = width;
  type.isPointer = text.contains('*');
  return type;
}

}  // namespace

std::optional<ValueType> scalarNamed(llvm::StringRef name) {
  using enum ValueType::Kind;
  const bool isUnsigned = name.consume_front("u");
  auto type = llvm::StringSwitch<std::optional<ValueType>>(name)
                  .Case("char", ValueType{Signed, 8})
                  .Case("short", ValueType{Signed, 16})
                  .Case("int", ValueType{Signed, 32})
                  .Case("long", ValueType{Signed, 64})
                  .Case("half", ValueType{Floating, 16})
                  .Case("float", ValueType{Floating, 32})
                  .Case("double", ValueType{Floating, 64})
                  .Default(std::nullopt);
  if (!type || !isUnsigned) return type;
  if (type->isFloating()) return std::nullopt;
  type->kind = Unsigned;
  return type;
}

Signature Signature::parse(llvm::StringRef symbol) {
  const std::string text = symbol.starts_with("_Z") ? llvm::demangle(symbol) : symbol.str();
  const auto [name, list] = llvm::StringRef(text).split('(');
  Signature signature{name.str(), {}};
  llvm::SmallVector<llvm::StringRef> parameters;
  llvm::SplitString(list, parameters, ",)");
  for (const llvm::StringRef parameter : parameters) {
    signature.parameters.push_back(parseValueType(parameter));
  }
  // The SPIR-V translator makes up what these two point to.
  if (!signature.parameters.empty() && signature.parameters[0].isPointer) {
    ValueType& object = signature.parameters[0];
    if (name == "get_fence") object = {.isPointer = true};
    if (name.starts_with("atomic_flag_")) object = {ValueType::Kind::Signed, 32, 1, true};
  }
  return signature;
}

unsigned Signature::width() const {
  unsigned widest = 1;
  for (const ValueType& type : parameters) widest = std::max(widest, type.width);
  return widest;
}

Signature Signature::withWidth(unsigned width) const {
  Signature result = *this;
  for (ValueType& type : result.parameters) type.width = width;
  return result;
}

std::string Signature::key() const {
  std::string text = name;
  for (const ValueType& type : parameters) {
    text += {' ', static_cast<char>(type.kind), static_cast<char>(type.bits),
             static_cast<char>(type.width), static_cast<char>(type.isPointer)};
  }
  return text;
}

}  // namespace cuttle::builtins
