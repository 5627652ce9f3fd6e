// A kernel can write anything over its printf buffer.

#include <cuttle/printf_abi.h>
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <random>

#include "printf_output.h"

namespace cuttle {
namespace {

using RecordWords = std::vector<std::uint32_t>;

RecordWords record(std::uint32_t format, const RecordWords& arguments) {
  RecordWords words{static_cast<std::uint32_t>(kPrintfWordBytes * (2 + arguments.size())),
                    PrintfTag{PrintfTag::Kind::Literal, 0, format}.word()};
  words.append_range(arguments);
  return words;
}

constexpr std::uint32_t kIntTag = PrintfTag{PrintfTag::Kind::Integer, 4, 1}.word();

std::string textOf(const std::vector<std::string>& formats, const RecordWords& words) {
  return formatPrintf(formats, std::as_bytes(std::span(words)));
}

TEST(PrintfRecords, TextEndsAtTheFirstRecordThatIsCutOrDropped) {
  RecordWords words = record(0, {kIntTag, 1});
  const RecordWords second = record(0, {kIntTag, 2});
  words.append_range(second);
  EXPECT_EQ(textOf({"<%d>"}, words), "<1><2>");
  EXPECT_EQ(textOf({"<%d>"}, {words.begin(), words.end() - 1}), "<1>");
  words[second.size()] = 0;
  EXPECT_EQ(textOf({"<%d>"}, words), "<1>");
  EXPECT_EQ(textOf({"<%d>"}, record(1, {})), "");
}

TEST(PrintfRecords, HugeFieldsAreCut) {
  for (const char* format : {"%99999999999999999999d", "%.2000000000d", "%*d"}) {
    EXPECT_EQ(textOf({format}, record(0, {kIntTag, 0x80000000, kIntTag, 1})).size(),
              kMaxPrintfFieldWidth + (format[1] == '.' ? 1U : 0U))
        << format;
  }
}

TEST(PrintfRecords, NumbersMatchTheCLibrary) {
  constexpr std::uint32_t kDoubleTag = PrintfTag{PrintfTag::Kind::Real, 8, 1}.word();
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto oneOf = [&](std::initializer_list<const char*> choices) {
    return std::string(choices.begin()[random() % choices.size()]);
  };
  const auto anyField = [&] {
    std::string field = "%" + oneOf({"", "", "", "0", "-", "-0", "+", " 0", "#"});
    field += oneOf({"", "1", "9", "24"});
    return field + oneOf({"", "", ".", ".1", ".5", ".20"});
  };
  constexpr std::array kSpecial{0.0, -0.0, 0.5, 2.5, 0.125, 1e-5, 999999.5, DBL_MAX, -HUGE_VAL};
  for (int round = 0; round < 20000; ++round) {
    const std::array<double, 4> values{
        kSpecial[random() % kSpecial.size()], std::bit_cast<double>(random()),
        static_cast<int>(random()) / 4096.0, round % 8 == 3 ? NAN : -NAN};
    const double value = values[round % values.size()];
    const auto [low, high] = std::bit_cast<std::array<std::uint32_t, 2>>(value);
    std::string format = anyField();
    format += oneOf({"d|", "i|", "u|", "x|", "X|", "o|"});
    format += anyField();
    format += oneOf({"f", "e", "g", "F", "E", "G", "a"});
    std::array<char, 512> expected{};
    std::snprintf(expected.data(), expected.size(), format.c_str(), high, value);
    ASSERT_EQ(textOf({format}, record(0, {kIntTag, high, kDoubleTag, low, high})), expected.data())
        << format;
  }
}

class RecordFuzzer {
 public:
  std::string format() {
    constexpr std::string_view kAlphabet = "%%%%%-+ #0159.*vhlzLdiuoxXfeEgaAcspn\n";
    std::string text(below(24), ' ');
    for (char& letter : text) letter = kAlphabet[below(kAlphabet.size())];
    return text;
  }

  // Mostly well formed, so that the conversions are reached, then damaged here and there.
  RecordWords words(std::uint32_t formats) {
    RecordWords arguments;
    for (std::uint32_t left = below(6); left > 0; --left) {
      const auto kind = static_cast<PrintfTag::Kind>(below(4));
      const std::uint32_t bytes = kind == PrintfTag::Kind::Text ? 1 : 1U << below(4);
      const PrintfTag tag{kind, kind == PrintfTag::Kind::Literal ? 0 : bytes,
                          1 + below(formats - 1)};
      arguments.push_back(tag.word());
      for (std::uint32_t at = 0; at < tag.paddedBytes(); at += kPrintfWordBytes) {
        arguments.push_back(random_());
      }
    }
    RecordWords all = record(below(formats), arguments);
    while (below(3) == 0) all[below(all.size())] ^= 1U << below(32);
    return all;
  }

 private:
  std::uint32_t below(std::size_t limit) { return random_() % limit; }

  std::mt19937 random_{2027};  // NOLINT(bugprone-random-generator-seed)
};

TEST(PrintfRecords, AnyBytesGiveBoundedTextAndSpareEarlierRecords) {
  RecordFuzzer fuzzer;
  std::size_t converted = 0;
  for (int round = 0; round < 20000; ++round) {
    const std::vector<std::string> formats{"[%d]", fuzzer.format(), fuzzer.format(),
                                           fuzzer.format()};
    RecordWords words = record(0, {kIntTag, 42});
    const RecordWords hostile = fuzzer.words(formats.size());
    words.append_range(hostile);
    const std::string text = textOf(formats, words);
    ASSERT_TRUE(text.starts_with("[42]")) << round;
    ASSERT_LT(text.size(), hostile.size() * kPrintfWordBytes * (kMaxPrintfFieldWidth + 512))
        << round;
    converted += text.contains(',') ? 1 : 0;
  }
  EXPECT_GT(converted, 500U) << "Too few vectors were printed for the test to mean much.";
}

}  // namespace
}  // namespace cuttle
