#pragma once

// What a kernel's printf leaves after the PrintfHeader. A record is a 32-bit word with its size in
// bytes, then an item for the format and one for each argument. An item is a tag word and its data,
// padded to whole words. A size of 0 stands where the first record that did not fit would start.

#include <cstdint>
#include <optional>
#include <string_view>

namespace cuttle {

inline constexpr std::uint32_t kPrintfWordBytes = 4;
inline constexpr std::uint32_t kMaxPrintfTextBytes = 65536;  // Of a string that is not a literal.

struct PrintfTag {
  enum class Kind : std::uint8_t {
    Integer,
    Real,
    Literal,  // No data: `count` is an index into KernelCode::printfFormats.
    Text,
  };
  static constexpr unsigned kCountPosition = 8;

  Kind kind = Kind::Integer;
  std::uint32_t elementBytes = 0;
  std::uint32_t count = 0;

  [[nodiscard]] constexpr std::uint32_t word() const {
    return static_cast<std::uint32_t>(kind) | elementBytes << 4 | count << kCountPosition;
  }
  static constexpr PrintfTag fromWord(std::uint32_t word) {
    return {static_cast<Kind>(word & 0x3), word >> 4 & 0xf, word >> kCountPosition};
  }
  [[nodiscard]] constexpr std::uint32_t paddedBytes() const {
    return (elementBytes * count + kPrintfWordBytes - 1) / kPrintfWordBytes * kPrintfWordBytes;
  }
};

// One conversion of a format: %[flags][width][.precision][vN][length]letter.
struct PrintfConversion {
  std::string_view flags;
  std::string_view width;                     // Digits, "*" or nothing.
  std::optional<std::string_view> precision;  // Likewise.
  std::string_view length;
  char letter = 0;  // 0 if the format ends first.

  [[nodiscard]] bool takesArgument() const {
    return std::string_view("diouxXfFeEgGaAcsp").contains(letter);
  }

  // Takes one from the front of `rest`, which starts just after a '%'.
  static PrintfConversion take(std::string_view& rest) {
    const auto takeAll = [&](std::string_view characters) {
      const std::string_view run = rest.substr(0, rest.find_first_not_of(characters));
      rest.remove_prefix(run.size());
      return run;
    };
    const auto takeNumber = [&] { return takeAll(rest.starts_with('*') ? "*" : "0123456789"); };

    PrintfConversion conversion;
    conversion.flags = takeAll("-+ #0");
    conversion.width = takeNumber();
    if (!takeAll(".").empty()) conversion.precision = takeNumber();
    if (!takeAll("v").empty()) takeNumber();  // The argument's item knows its own length.
    conversion.length = takeAll("hlztjL");
    if (!rest.empty()) {
      conversion.letter = rest.front();
      rest.remove_prefix(1);
    }
    return conversion;
  }
};

}  // namespace cuttle
