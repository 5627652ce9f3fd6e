#include "load/lexer.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <format>

#include "ptx/module.h"

namespace cuttle::ptx {
namespace {

constexpr int kMaxExpressionDepth = 200;

bool isDigit(char c) { return c >= '0' && c <= '9'; }

bool isWordCharacter(char c) {
  const char lower = static_cast<char>(c | 0x20);
  return isDigit(c) || (lower >= 'a' && lower <= 'z') || c == '_' || c == '$';
}

std::size_t wordEnd(std::string_view text, std::size_t from) {
  while (from < text.size() && isWordCharacter(text[from])) ++from;
  return from;
}

std::size_t numberEnd(std::string_view text) {
  std::size_t end = wordEnd(text, 0);
  if (text.substr(end).starts_with('.')) end = wordEnd(text, end + 1);
  const bool exponent =
      (text[end - 1] | 0x20) == 'e' && text.find_first_not_of("0123456789.") == end - 1;
  if (exponent && end < text.size() && (text[end] == '+' || text[end] == '-')) {
    end = wordEnd(text, end + 1);
  }
  return end;
}

template <typename T, typename... Base>
std::optional<T> parseWhole(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

int precedenceOf(const Token& token) {
  if (token.kind != TokenKind::Punctuation) return 0;
  if (token.text == "<<" || token.text == ">>") return 4;
  switch (token.text[0]) {
    case '|': return 1;
    case '^': return 2;
    case '&': return 3;
    case '+':
    case '-': return 5;
    case '*':
    case '/':
    case '%': return 6;
    default: return 0;
  }
}

}  // namespace

std::optional<U64> Number::as(Type wanted) const {
  if (wanted.kind == Kind::Predicate) return bits != 0 ? 1 : 0;
  if (!type.isFloat()) {
    if (wanted == typeOf<float> || wanted == typeOf<double>) return std::nullopt;
    return bits;
  }
  if (type.bits == wanted.bits) return bits;
  if (wanted.bits == 32) return std::bit_cast<U32>(static_cast<float>(std::bit_cast<double>(bits)));
  if (wanted.bits != 64) return std::nullopt;
  return std::bit_cast<U64>(static_cast<double>(std::bit_cast<float>(static_cast<U32>(bits))));
}

Lexer::Lexer(std::string_view text) : rest_(text.substr(0, text.find('\0'))) { token_ = scan(); }

void Lexer::skipSpace() {
  while (!rest_.empty()) {
    std::size_t length = 1;
    if (rest_[0] == '\n') {
      ++line_;
    } else if (rest_.starts_with("//")) {
      length = std::min(rest_.find('\n'), rest_.size());
    } else if (rest_.starts_with("/*")) {
      length = rest_.find("*/", 2);
      if (length == std::string_view::npos) failAtLine(line_, "A comment has no end.");
      line_ += std::ranges::count(rest_.substr(0, length), '\n');
      length += 2;
    } else if (rest_[0] != ' ' && (rest_[0] < '\t' || rest_[0] > '\r')) {
      return;
    }
    rest_.remove_prefix(length);
  }
}

Token Lexer::scan() {
  skipSpace();
  if (rest_.empty()) return {};
  const char first = rest_[0];
  const bool wordFollows = rest_.size() > 1 && isWordCharacter(rest_[1]);
  TokenKind kind = TokenKind::Punctuation;
  std::size_t end = 1;
  if (isDigit(first)) {
    kind = TokenKind::Number;
    end = numberEnd(rest_);
  } else if (isWordCharacter(first) || (first == '%' && wordFollows)) {
    kind = TokenKind::Name;
    end = wordEnd(rest_, 1);
  } else if (first == '.' && wordFollows) {
    kind = TokenKind::Directive;
    rest_.remove_prefix(1);
    end = wordEnd(rest_, 0);
    while (rest_.substr(end).starts_with("::")) end = wordEnd(rest_, end + 2);
  } else if (first == '"') {
    kind = TokenKind::String;
    while (end < rest_.size() && rest_[end] != '"') end += rest_[end] == '\\' ? 2 : 1;
    if (end++ >= rest_.size()) failAtLine(line_, "A string has no end.");
  } else if (rest_.starts_with("<<") || rest_.starts_with(">>")) {
    end = 2;
  }
  const Token token{kind, rest_.substr(0, end)};
  rest_.remove_prefix(end);
  return token;
}

Token Lexer::next() {
  if (at(TokenKind::End)) unexpected();
  const Token taken = token_;
  lastLine_ = line_;
  token_ = scan();
  return taken;
}

bool Lexer::accept(std::string_view punctuation) {
  if (!at(punctuation)) return false;
  next();
  return true;
}

bool Lexer::acceptDirective(std::string_view name) {
  if (!at(TokenKind::Directive) || token_.text != name) return false;
  next();
  return true;
}

void Lexer::expect(std::string_view punctuation) {
  if (!accept(punctuation)) unexpected();
}

std::string_view Lexer::expect(TokenKind kind) {
  if (!at(kind)) unexpected();
  return next().text;
}

void Lexer::skipLine() {
  while (!at(TokenKind::End) && line_ == lastLine_) next();
}

void Lexer::skipPast(std::string_view punctuation) {
  while (!accept(punctuation)) next();
}

Number Lexer::literal(std::string_view text) const {
  const char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  Type type = typeOf<S64>;
  std::optional<U64> bits;
  if (text.ends_with('U')) text.remove_suffix(1);
  if (prefix == 'x' || prefix == 'b') {
    bits = parseWhole<U64>(text.substr(2), prefix == 'x' ? 16 : 2);
  } else if (prefix == 'f' || prefix == 'd') {
    type = prefix == 'f' ? typeOf<float> : typeOf<double>;
    if (text.size() == 2 + type.bytes() * 2) bits = parseWhole<U64>(text.substr(2), 16);
  } else if (text.find_first_of(".eE") != std::string_view::npos) {
    type = typeOf<double>;
    if (const auto real = parseWhole<double>(text)) bits = std::bit_cast<U64>(*real);
  } else {
    bits = parseWhole<U64>(text, text[0] == '0' ? 8 : 10);
  }
  if (!bits) fail(std::format("'{:.40}' is not a number.", text));
  return {type, *bits};
}

U64 Lexer::integral(Number number) const {
  if (number.type.isFloat()) fail("An integer is needed here.");
  return number.bits;
}

Number Lexer::negated(Number number) {
  const U64 sign = U64{1} << (number.type.bits - 1);
  return {number.type, number.type.isFloat() ? number.bits ^ sign : -number.bits};
}

Number Lexer::unary(int depth) {
  if (depth > kMaxExpressionDepth) fail("The expression is nested too deeply.");
  if (accept("+")) return unary(depth + 1);
  if (accept("-")) return negated(unary(depth + 1));
  if (accept("~")) return {.bits = ~integral(unary(depth + 1))};
  if (accept("!")) return {.bits = integral(unary(depth + 1)) == 0};
  if (!accept("(")) return literal(expect(TokenKind::Number));
  const Number inner = binary(1, depth + 1);
  expect(")");
  return inner;
}

Number Lexer::binary(int precedence, int depth) {
  Number left = unary(depth);
  for (int found = 0; (found = precedenceOf(token_)) >= precedence;) {
    const char operation = next().text[0];
    const U64 a = integral(left);
    const U64 b = integral(binary(found + 1, depth + 1));
    if (b == 0 && (operation == '/' || operation == '%')) fail("A constant is divided by zero.");
    switch (operation) {
      case '|': left.bits = a | b; break;
      case '^': left.bits = a ^ b; break;
      case '&': left.bits = a & b; break;
      case '<': left.bits = a << (b & 63); break;
      case '>': left.bits = static_cast<S64>(a) >> (b & 63); break;
      case '+': left.bits = a + b; break;
      case '-': left.bits = a - b; break;
      case '*': left.bits = a * b; break;
      case '%': left.bits = a % b; break;
      default: left.bits = b == ~U64{0} ? -a : static_cast<S64>(a) / static_cast<S64>(b);
    }
  }
  return left;
}

U64 Lexer::integer() { return integral(expression()); }

U32 Lexer::integerUpTo(U32 limit) {
  const U64 value = integral(literal(expect(TokenKind::Number)));
  if (value > limit) fail(std::format("{} is over the limit of {}.", value, limit));
  return value;
}

U64 Lexer::offset() { return at("+") || at("-") ? integer() : 0; }

void Lexer::fail(std::string_view sentence) const { failAtLine(lastLine_, sentence); }

void Lexer::unexpected() const {
  if (at(TokenKind::End)) failAtLine(line_, "The text ends too early.");
  failAtLine(line_, std::format("'{}{}' is not expected here.", at(TokenKind::Directive) ? "." : "",
                                token_.text.substr(0, 40)));
}

void failAtLine(U32 line, std::string_view sentence) {
  throw ParseError(std::format("PTX line {}: {}", line, sentence));
}

}  // namespace cuttle::ptx
