#include "printf_output.h"

#include <cuttle/printf_abi.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <utility>
#include <vector>

namespace cuttle {
namespace {

using Bytes = std::span<const std::byte>;

template <typename Value>
Value valueAt(const std::byte* address) {
  Value value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

struct Item {
  PrintfTag tag;
  const std::byte* data = nullptr;  // Null for a string.
  std::string_view text;

  [[nodiscard]] bool isString() const { return data == nullptr; }

  [[nodiscard]] std::uint64_t bits(std::size_t element) const {
    const std::byte* address = data + element * tag.elementBytes;
    switch (tag.elementBytes) {
      case 1: return valueAt<std::uint8_t>(address);
      case 2: return valueAt<std::uint16_t>(address);
      case 4: return valueAt<std::uint32_t>(address);
      default: return valueAt<std::uint64_t>(address);
    }
  }

  [[nodiscard]] double real(std::size_t element) const {
    const std::uint64_t value = bits(element);
    if (tag.elementBytes == sizeof(double)) return std::bit_cast<double>(value);
    return std::bit_cast<float>(static_cast<std::uint32_t>(value));
  }
};

// Stops at the first item that is malformed.
void parseItems(Bytes record, std::span<const std::string> literals, std::vector<Item>& items) {
  constexpr std::uint32_t kLongestVector = 16;
  items.clear();
  while (record.size() >= kPrintfWordBytes) {
    const PrintfTag tag = PrintfTag::fromWord(valueAt<std::uint32_t>(record.data()));
    record = record.subspan(kPrintfWordBytes);
    if (tag.paddedBytes() > record.size()) return;
    const std::byte* data = record.data();
    std::string_view text;
    record = record.subspan(tag.paddedBytes());
    if (tag.kind == PrintfTag::Kind::Literal) {
      if (tag.count >= literals.size()) return;
      text = literals[tag.count];
      data = nullptr;
    } else if (tag.kind == PrintfTag::Kind::Text) {
      if (tag.elementBytes != 1) return;
      text = {reinterpret_cast<const char*>(std::exchange(data, nullptr)), tag.count};
    } else if (!std::has_single_bit(tag.elementBytes) || tag.count == 0 ||
               tag.count > kLongestVector) {
      return;
    }
    // Field by field: copying a whole item that was just written stalls the processor.
    Item& item = items.emplace_back();
    item.tag = tag;
    item.data = data;
    item.text = text;
  }
}

// The application's locale must not change a kernel's decimal point.
class PlainLocale {
 public:
  PlainLocale() : previous_(uselocale(plain())) {}
  ~PlainLocale() { uselocale(previous_); }
  PlainLocale(const PlainLocale&) = delete;
  PlainLocale& operator=(const PlainLocale&) = delete;

 private:
  static locale_t plain() {
    static const locale_t locale = newlocale(LC_ALL_MASK, "C", nullptr);
    return locale;
  }

  locale_t previous_;
};

// Plain text, and the conversion that follows it.
struct FormatPiece {
  std::string_view text;
  std::string_view written;  // The conversion as the format has it; empty if it takes no argument.
  PrintfConversion conversion;
  std::optional<int> width;  // Nothing where an argument gives it.
  std::optional<int> precision;
  bool leftAligned = false;
  bool zeroPadded = false;
  bool showsSignOrBase = false;
  bool wantsReal = false;
};

std::optional<int> fieldSize(std::string_view digits) {
  if (digits == "*") return std::nullopt;
  int value = 0;
  const auto error = std::from_chars(digits.begin(), digits.end(), value).ec;
  return error == std::errc::result_out_of_range ? kMaxPrintfFieldWidth
                                                 : std::min(value, kMaxPrintfFieldWidth);
}

std::vector<FormatPiece> parseFormat(std::string_view format) {
  constexpr auto kAbsent = std::string_view::npos;
  std::vector<FormatPiece> pieces;
  while (!format.empty()) {
    FormatPiece& piece = pieces.emplace_back();
    piece.text = format.substr(0, format.find('%'));
    if (piece.text.size() == format.size()) break;
    const char* percent = piece.text.end();
    format.remove_prefix(piece.text.size() + 1);
    const PrintfConversion& conversion = piece.conversion = PrintfConversion::take(format);
    if (!conversion.takesArgument()) {
      piece.text = {piece.text.begin(), conversion.letter == '%' ? percent + 1 : format.begin()};
      continue;
    }
    piece.written = {percent, format.begin()};
    piece.width = fieldSize(conversion.width);
    piece.precision = conversion.precision ? fieldSize(*conversion.precision) : -1;
    piece.leftAligned = conversion.flags.find('-') != kAbsent;
    piece.zeroPadded = conversion.flags.find('0') != kAbsent;
    piece.showsSignOrBase = conversion.flags.find_first_of("+ #") != kAbsent;
    piece.wantsReal = std::strchr("fFeEgGaA", conversion.letter) != nullptr;
  }
  return pieces;
}

// Formats one record.
class Printer {
 public:
  Printer(std::string& out, std::span<const Item> arguments) : out_(out), arguments_(arguments) {}

  void print(std::span<const FormatPiece> format) {
    for (const FormatPiece& piece : format) {
      if (out_.size() >= kMaxPrintfOutputBytes) return;
      if (!piece.text.empty()) out_ += piece.text;
      piece_ = &piece;
      if (!piece.written.empty() && !convert()) out_ += piece.written;
    }
  }

 private:
  const Item* nextArgument() { return next_ < arguments_.size() ? &arguments_[next_++] : nullptr; }

  int nextFieldSize() {
    const Item* item = nextArgument();
    const int value = item != nullptr && !item->isString() ? static_cast<int>(item->bits(0)) : 0;
    return std::clamp(value, -kMaxPrintfFieldWidth, kMaxPrintfFieldWidth);
  }

  // False if the argument is missing or of the wrong kind.
  bool convert() {
    const char letter = piece_->conversion.letter;
    width_ = piece_->width ? *piece_->width : nextFieldSize();
    precision_ = piece_->precision ? *piece_->precision : nextFieldSize();
    const Item* item = nextArgument();
    if (item == nullptr || item->isString() != (letter == 's')) return false;
    if (item->isString()) {
      appendPadded(item->text.substr(0, precision_ < 0 ? std::string_view::npos : precision_));
      return true;
    }
    if (piece_->wantsReal != (item->tag.kind == PrintfTag::Kind::Real)) return false;
    for (std::size_t element = 0; element < item->tag.count; ++element) {
      if (element > 0) out_ += ',';
      if (piece_->wantsReal) {
        appendNumber(letter, item->real(element));
      } else {
        appendInteger(letter, *item, item->bits(element));
      }
    }
    return true;
  }

  void appendInteger(char letter, const Item& item, std::uint64_t bits) {
    if (letter == 'c') return appendPadded(std::string(1, static_cast<char>(bits)));
    if (letter == 'p') {
      std::string address = "0x0000000000000000";
      const char* end = std::to_chars(&address[2], address.data() + address.size(), bits, 16).ptr;
      return appendPadded({address.data(), end});
    }
    const unsigned unused = 64 - 8 * std::min(item.tag.elementBytes, askedBytes(item));
    if (letter == 'd' || letter == 'i') {
      appendNumber('d', static_cast<long long>(bits << unused) >> unused);
    } else {
      appendNumber(letter, static_cast<unsigned long long>(bits << unused) >> unused);
    }
  }

  [[nodiscard]] std::uint32_t askedBytes(const Item& item) const {
    const std::string_view length = piece_->conversion.length;
    if (length == "hh") return 1;
    if (length == "h") return 2;
    if (length == "hl" || (length.empty() && item.tag.count == 1)) return 4;
    return 8;
  }

  // These write the commonest conversions, unpadded, several times faster than snprintf does. They
  // return the text's end, or null for any other conversion.
  char* writeQuickly(std::span<char> text, char letter, std::integral auto value) const {
    if (precision_ >= 0 || (letter != 'd' && letter != 'u' && letter != 'x')) return nullptr;
    return std::to_chars(text.data(), &text.back(), value, letter == 'x' ? 16 : 10).ptr;
  }

  char* writeQuickly(std::span<char> text, char letter, double value) const {
    if ((letter != 'f' && letter != 'e' && letter != 'g') || !std::isfinite(value)) return nullptr;
    const auto style = letter == 'f'   ? std::chars_format::fixed
                       : letter == 'e' ? std::chars_format::scientific
                                       : std::chars_format::general;
    return std::to_chars(text.data(), &text.back(), value, style, precision_ < 0 ? 6 : precision_)
        .ptr;
  }

  template <typename Number>
  void appendNumber(char letter, Number value) {
    char text[kMaxPrintfFieldWidth + 512];  // A double has up to 309 digits before its point.
    if (const char* end = piece_->showsSignOrBase ? nullptr : writeQuickly(text, letter, value)) {
      return appendPadded({text, end}, piece_->zeroPadded);
    }
    const std::string format = "%" + std::string(piece_->conversion.flags) +
                               (std::is_integral_v<Number> ? "*.*ll" : "*.*") + letter;
    const int size = std::snprintf(text, sizeof text, format.c_str(), width_, precision_, value);
    out_.append(text, std::clamp<int>(size, 0, sizeof text - 1));
  }

  void appendPadded(std::string_view text, bool withZeros = false) {
    const std::size_t width = std::abs(width_);
    if (width <= text.size()) {
      out_ += text;
    } else if (width_ < 0 || piece_->leftAligned) {
      out_.append(text).append(width - text.size(), ' ');
    } else {
      const std::size_t sign = withZeros && text.starts_with('-') ? 1 : 0;
      out_.append(sign, '-').append(width - text.size(), withZeros ? '0' : ' ');
      out_ += text.substr(sign);
    }
  }

  std::string& out_;
  std::span<const Item> arguments_;
  std::size_t next_ = 0;
  const FormatPiece* piece_ = nullptr;
  int width_ = 0;
  int precision_ = -1;
};

}  // namespace

std::string formatPrintf(std::span<const std::string> formats, std::span<const std::byte> records) {
  const PlainLocale locale;
  std::string out;
  std::vector<Item> items;
  std::vector<std::vector<FormatPiece>> parsed(formats.size());
  while (out.size() < kMaxPrintfOutputBytes && records.size() >= kPrintfWordBytes) {
    const auto size = valueAt<std::uint32_t>(records.data());
    if (size < kPrintfWordBytes || size > records.size()) break;
    parseItems(records.first(size).subspan(kPrintfWordBytes), formats, items);
    records = records.subspan(size);
    if (items.empty() || !items.front().isString()) break;
    const Item& format = items.front();
    Printer printer(out, std::span(items).subspan(1));
    if (format.tag.kind == PrintfTag::Kind::Text) {
      printer.print(parseFormat(format.text));
      continue;
    }
    std::vector<FormatPiece>& pieces = parsed[format.tag.count];
    if (pieces.empty()) pieces = parseFormat(format.text);
    printer.print(pieces);
  }
  return out;
}

}  // namespace cuttle
