#pragma once

// Splits PTX into tokens and reads its constant expressions.

#include <string_view>

#include "types.h"

namespace cuttle::ptx {

enum class TokenKind : U8 { End, Name, Directive, Number, String, Punctuation };

struct Token {
  TokenKind kind = TokenKind::End;
  std::string_view text;  // A directive's is without the dot.
};

struct Number {
  Type type = typeOf<S64>;  // Or that of float or double.
  U64 bits = 0;

  // Its bits as a value of the given type; none if PTX allows no such conversion.
  [[nodiscard]] std::optional<U64> as(Type wanted) const;
};

class Lexer {
 public:
  explicit Lexer(std::string_view text);

  [[nodiscard]] const Token& peek() const { return token_; }
  [[nodiscard]] bool at(TokenKind kind) const { return token_.kind == kind; }
  [[nodiscard]] bool at(std::string_view punctuation) const {
    return at(TokenKind::Punctuation) && token_.text == punctuation;
  }
  [[nodiscard]] U32 line() const { return lastLine_; }  // Of the token last taken.

  Token next();
  bool accept(std::string_view punctuation);
  bool acceptDirective(std::string_view name);
  void expect(std::string_view punctuation);
  std::string_view expect(TokenKind kind);
  void skipLine();  // The rest of the line of the token last taken.
  void skipPast(std::string_view punctuation);

  Number expression() { return binary(1, 0); }
  U64 integer();
  U32 integerUpTo(U32 limit);
  U64 offset();  // The "+ 4" or "- 4" after a name, or 0.

  [[noreturn]] void fail(std::string_view sentence) const;
  [[noreturn]] void unexpected() const;

 private:
  void skipSpace();
  Token scan();
  Number literal(std::string_view text) const;
  Number unary(int depth);
  Number binary(int precedence, int depth);
  [[nodiscard]] U64 integral(Number number) const;
  static Number negated(Number number);

  std::string_view rest_;
  Token token_;
  U32 line_ = 1;
  U32 lastLine_ = 1;
};

[[noreturn]] void failAtLine(U32 line, std::string_view sentence);

}  // namespace cuttle::ptx
