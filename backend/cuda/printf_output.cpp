#include "printf_output.h"

#include <cuttle/printf_abi.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <clocale>
#include <cstdio>
#include <cstring>
#include <vector>

namespace cuttle {
namespace {

using Bytes = std::span<const std::byte>;

std::optional<Bytes> takeBytes(Bytes& rest, std::size_t count) {
  if (count > rest.size()) return std::nullopt;
  const Bytes taken = rest.first(count);
  rest = rest.subspan(count);
  return taken;
}

std::optional<std::uint32_t> takeWord(Bytes& rest) {
  const auto bytes = takeBytes(rest, kPrintfWordBytes);
  if (!bytes) return std::nullopt;
  std::uint32_t word = 0;
  std::memcpy(&word, bytes->data(), sizeof word);
  return word;
}

struct Item {
  PrintfTag tag;
  Bytes data;
  std::optional<std::string_view> text;

  [[nodiscard]] std::uint64_t bits(std::size_t element) const {
    std::uint64_t value = 0;
    std::memcpy(&value, data.data() + element * tag.elementBytes, tag.elementBytes);
    return value;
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
  while (const auto word = takeWord(record)) {
    const PrintfTag tag = PrintfTag::fromWord(*word);
    const auto data = takeBytes(record, tag.paddedBytes());
    if (!data) return;
    Item item{tag, *data, std::nullopt};
    if (tag.kind == PrintfTag::Kind::Literal) {
      if (tag.count >= literals.size()) return;
      item.text = literals[tag.count];
    } else if (tag.kind == PrintfTag::Kind::Text) {
      if (tag.elementBytes != 1) return;
      item.text = std::string_view(reinterpret_cast<const char*>(data->data()), tag.count);
    } else if (!std::has_single_bit(tag.elementBytes) || tag.count == 0 ||
               tag.count > kLongestVector) {
      return;
    }
    items.push_back(item);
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

// Formats one record.
class Printer {
 public:
  Printer(std::string& out, std::span<const Item> arguments) : out_(out), arguments_(arguments) {}

  void print(std::string_view format) {
    while (!format.empty() && out_.size() < kMaxPrintfOutputBytes) {
      const std::size_t percent = format.find('%');
      out_ += format.substr(0, percent);
      if (percent == std::string_view::npos) return;
      const std::string_view start = format.substr(percent);
      format = start.substr(1);
      const PrintfConversion conversion = PrintfConversion::take(format);
      if (conversion.letter == '%') {
        out_ += '%';
      } else if (!conversion.takesArgument() || !convert(conversion)) {
        out_ += start.substr(0, start.size() - format.size());
      }
    }
  }

 private:
  const Item* nextArgument() { return next_ < arguments_.size() ? &arguments_[next_++] : nullptr; }

  int number(std::string_view digits) {
    int value = 0;
    if (digits == "*") {
      const Item* item = nextArgument();
      if (item != nullptr && !item->text) value = static_cast<int>(item->bits(0));
    } else if (std::from_chars(digits.begin(), digits.end(), value).ec ==
               std::errc::result_out_of_range) {
      value = kMaxPrintfFieldWidth;
    }
    return std::clamp(value, -kMaxPrintfFieldWidth, kMaxPrintfFieldWidth);
  }

  // False if the argument is missing or of the wrong kind.
  bool convert(const PrintfConversion& conversion) {
    flags_ = conversion.flags;
    width_ = number(conversion.width);
    precision_ = conversion.precision ? number(*conversion.precision) : -1;
    const Item* item = nextArgument();
    if (item == nullptr || item->text.has_value() != (conversion.letter == 's')) return false;
    if (item->text) {
      appendPadded(item->text->substr(0, precision_ < 0 ? std::string_view::npos : precision_));
      return true;
    }
    const bool wantsReal = std::strchr("fFeEgGaA", conversion.letter) != nullptr;
    if (wantsReal != (item->tag.kind == PrintfTag::Kind::Real)) return false;
    for (std::size_t element = 0; element < item->tag.count; ++element) {
      if (element > 0) out_ += ',';
      if (wantsReal) {
        appendNumber("", conversion.letter, item->real(element));
      } else {
        appendInteger(conversion, *item, element);
      }
    }
    return true;
  }

  void appendInteger(const PrintfConversion& conversion, const Item& item, std::size_t element) {
    const std::uint64_t bits = item.bits(element);
    if (conversion.letter == 'c') return appendPadded(std::string(1, static_cast<char>(bits)));
    if (conversion.letter == 'p') {
      std::string address = "0x0000000000000000";
      const char* end = std::to_chars(&address[2], address.data() + address.size(), bits, 16).ptr;
      return appendPadded({address.data(), end});
    }
    const std::uint32_t bytes = std::min(item.tag.elementBytes, askedBytes(conversion, item));
    const unsigned unused = 64 - 8 * bytes;
    if (conversion.letter == 'd' || conversion.letter == 'i') {
      appendNumber("ll", 'd', static_cast<long long>(bits << unused) >> unused);
    } else {
      appendNumber("ll", conversion.letter,
                   static_cast<unsigned long long>(bits << unused) >> unused);
    }
  }

  static std::uint32_t askedBytes(const PrintfConversion& conversion, const Item& item) {
    if (conversion.length == "hh") return 1;
    if (conversion.length == "h") return 2;
    if (conversion.length == "hl" || (conversion.length.empty() && item.tag.count == 1)) return 4;
    return 8;
  }

  template <typename Number>
  void appendNumber(const char* length, char letter, Number value) {
    char text[kMaxPrintfFieldWidth + 512];  // A double has up to 309 digits before its point.
    // The commonest conversions, which to_chars makes several times faster than snprintf.
    if (flags_.empty() && width_ == 0) {
      if constexpr (std::is_integral_v<Number>) {
        if (precision_ < 0 && (letter == 'd' || letter == 'u')) {
          out_.append(text, std::to_chars(text, std::end(text), value).ptr);
          return;
        }
      } else if (letter == 'f') {
        const int digits = precision_ < 0 ? 6 : precision_;
        out_.append(
            text, std::to_chars(text, std::end(text), value, std::chars_format::fixed, digits).ptr);
        return;
      }
    }
    const std::string format = "%" + std::string(flags_) + "*.*" + length + letter;
    const int size = std::snprintf(text, sizeof text, format.c_str(), width_, precision_, value);
    out_.append(text, std::clamp<int>(size, 0, sizeof text - 1));
  }

  void appendPadded(std::string_view text) {
    const std::size_t width = std::abs(width_);
    const std::size_t padding = width - std::min(width, text.size());
    const bool leftAligned = width_ < 0 || flags_.find('-') != std::string_view::npos;
    if (!leftAligned) out_.append(padding, ' ');
    out_ += text;
    if (leftAligned) out_.append(padding, ' ');
  }

  std::string& out_;
  std::span<const Item> arguments_;
  std::size_t next_ = 0;
  std::string_view flags_;
  int width_ = 0;
  int precision_ = -1;
};

}  // namespace

std::string formatPrintf(std::span<const std::string> formats, std::span<const std::byte> records) {
  const PlainLocale locale;
  std::string out;
  std::vector<Item> items;
  while (out.size() < kMaxPrintfOutputBytes) {
    const auto size = takeWord(records);
    if (!size || *size < kPrintfWordBytes) break;
    const auto record = takeBytes(records, *size - kPrintfWordBytes);
    if (!record) break;
    parseItems(*record, formats, items);
    if (items.empty() || !items.front().text) break;
    Printer(out, std::span(items).subspan(1)).print(*items.front().text);
  }
  return out;
}

}  // namespace cuttle
