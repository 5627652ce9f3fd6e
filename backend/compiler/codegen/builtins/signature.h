#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <optional>
#include <string>

namespace cuttle::builtins {

// An OpenCL C parameter type, without its qualifiers and address space.
struct ValueType {
  enum class Kind : std::uint8_t { Other, Signed, Unsigned, Floating };

  Kind kind = Kind::Other;  // Other is void, an enumeration or an opaque type.
  unsigned bits = 0;
  unsigned width = 1;
  bool isPointer = false;  // Then the rest describes what it points to.

  [[nodiscard]] bool isSigned() const { return kind == Kind::Signed; }
  [[nodiscard]] bool isFloating() const { return kind == Kind::Floating; }
  [[nodiscard]] bool isInteger() const { return isSigned() || kind == Kind::Unsigned; }
  [[nodiscard]] bool isNumber() const { return kind != Kind::Other && !isPointer; }
};

// The scalar type with this OpenCL C name.
std::optional<ValueType> scalarNamed(llvm::StringRef name);

struct Signature {
  std::string name;
  llvm::SmallVector<ValueType, 4> parameters;

  // Decodes a mangled symbol. Any other is a name without parameters.
  static Signature parse(llvm::StringRef symbol);

  // That of its widest parameter.
  [[nodiscard]] unsigned width() const;
  [[nodiscard]] Signature withWidth(unsigned width) const;
  // Equal for overloads that differ only in qualifiers and address spaces.
  [[nodiscard]] std::string key() const;
};

}  // namespace cuttle::builtins
