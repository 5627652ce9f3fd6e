#include "client/options.h"

#include <cuttle/error.h>

#include <algorithm>
#include <cctype>
#include <charconv>

namespace cuttle {
namespace {

using OptionNames = std::initializer_list<std::string_view>;

bool isOneOf(std::string_view word, OptionNames names) {
  return std::ranges::contains(names, word);
}

bool isOptionSpace(char c) { return std::isspace(static_cast<unsigned char>(c)) != 0; }

class OptionParser {
 public:
  OptionParser(std::string_view text, BuildStep step) : rest_(text), step_(step) {
    if (step == BuildStep::Compile) options_.output = CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
  }

  BuildOptions parse() && {
    while (auto word = nextWord()) {
      word_ = std::move(*word);
      if (!word_.empty() && !takeFlag() && !takeValued()) refuse("is not one that Cuttle knows");
    }
    if (linkOptionsEnabled_ && options_.output != CL_PROGRAM_BINARY_TYPE_LIBRARY) {
      word_ = "-enable-link-options";
      refuse("needs -create-library");
    }
    return std::move(options_);
  }

 private:
  [[noreturn]] void refuse(std::string_view why) const {
    constexpr std::array kCodes{CL_INVALID_BUILD_OPTIONS, CL_INVALID_COMPILER_OPTIONS,
                                CL_INVALID_LINKER_OPTIONS};
    throw Error(kCodes.at(static_cast<std::size_t>(step_)), "The option '{:.200}' {}.", word_, why);
  }

  // Whether a single quote here encloses a value, as in -DN='2' and -DN='2 + 3', and does not start
  // a character constant.
  [[nodiscard]] bool atQuotedValue(std::string_view word) const {
    const std::size_t end = rest_.find('\'', 1);
    return word.ends_with('=') && end != std::string_view::npos && !rest_.starts_with("'\\") &&
           (end > 2 || std::isdigit(static_cast<unsigned char>(rest_[1])) != 0);
  }

  // Splits as a shell does, except that what may be C stays: a character constant inside a word,
  // and a backslash before anything but a double quote or a space.
  std::optional<std::string> nextWord() {
    while (!rest_.empty() && isOptionSpace(rest_.front())) rest_.remove_prefix(1);
    if (rest_.empty()) return std::nullopt;
    std::string word;
    char quote = 0;
    for (; !rest_.empty() && (quote != 0 || !isOptionSpace(rest_[0])); rest_.remove_prefix(1)) {
      const char c = rest_.front();
      if (quote != '\'' && (rest_.starts_with("\\\"") || rest_.starts_with("\\ "))) {
        rest_.remove_prefix(1);
        word += rest_.front();
      } else if (quote != 0 && c == quote) {
        quote = 0;
      } else if (quote == 0 && (c == '"' || (c == '\'' && (isOneOf(word, {"", "-I", "-D"}) ||
                                                           atQuotedValue(word))))) {
        quote = c;
      } else if (quote == 0 && word.ends_with('=') &&
                 isOneOf(rest_.substr(0, 3), {"' '", "'\"'"})) {
        word += rest_.substr(0, 3);
        rest_.remove_prefix(2);
      } else {
        word += c;
      }
    }
    if (quote != 0) {
      word_ = word;
      refuse("has a quote that is never closed");
    }
    return word;
  }

  bool takeFlag() {
    CodeOptions& code = options_.code;
    if (isOneOf(word_, {"-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations"})) {
      code.relaxedMath = true;
      options_.clangArguments.push_back(word_);
    } else if (word_ == "-cl-fp32-correctly-rounded-divide-sqrt") {
      code.exactDivideSqrt = true;
      options_.clangArguments.push_back(word_);
    } else if (word_ == "-w") {
      options_.quiet = true;
      options_.clangArguments.push_back(word_);
    } else if (isOneOf(word_, {"-cl-single-precision-constant", "-cl-no-signed-zeros",
                               "-cl-finite-math-only"}) ||
               (word_.starts_with("-W") && !word_.contains(','))) {
      options_.clangArguments.push_back(word_);
    } else if (word_ == "-cl-denorms-are-zero") {
      code.flushDenormals = true;
    } else if (isOneOf(word_, {"-cl-opt-disable", "-O0"})) {
      code.optimize = false;
    } else if (word_ == "-cl-nv-verbose") {
      code.verbose = true;
    } else if (word_ == "-cl-uniform-work-group-size") {
      options_.uniformGroups = true;
    } else if (step_ == BuildStep::Link && word_ == "-create-library") {
      options_.output = CL_PROGRAM_BINARY_TYPE_LIBRARY;
    } else if (step_ == BuildStep::Link && word_ == "-enable-link-options") {
      linkOptionsEnabled_ = true;
    } else {
      // These ask for what Cuttle always does, or permit what it never does.
      return isOneOf(word_, {"-g", "-cl-kernel-arg-info", "-cl-mad-enable", "-cl-strict-aliasing",
                             "-cl-no-subgroup-ifp", "-cl-no-signed-zeroes", "-nv-line-info",
                             "-nv-m64", "-O1", "-O2", "-O3"});
    }
    return true;
  }

  // The value of the option `name`: the rest of this word after `joiner`, or the next word.
  std::optional<std::string> valueOf(std::string_view name, std::string_view joiner = "=") {
    std::string value;
    if (word_ == name) {
      value = nextWord().value_or("");
    } else if (word_.starts_with(std::string(name).append(joiner))) {
      value = word_.substr(name.size() + joiner.size());
    } else {
      return std::nullopt;
    }
    if (value.empty()) refuse("needs a value");
    return value;
  }

  [[nodiscard]] std::uint32_t numberIn(std::string_view text) const {
    std::uint32_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc() || end != text.end()) refuse("needs a whole number");
    return number;
  }

  void setStandard(std::string standard) {
    std::ranges::transform(standard, standard.begin(),
                           [](unsigned char c) { return std::toupper(c); });
    if (standard == "CLC++") standard = "CLC++1.0";
    if (!isOneOf(standard,
                 {"CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0", "CLC++1.0", "CLC++2021"})) {
      refuse("must name CL1.0, CL1.1, CL1.2, CL2.0, CL3.0, CLC++1.0 or CLC++2021");
    }
    options_.standard = std::move(standard);
    options_.standardIsChosen = true;
  }

  bool takeValued() {
    for (const char* name : {"-D", "-U", "-I"}) {
      if (auto value = valueOf(name, "")) {
        options_.clangArguments.insert(options_.clangArguments.end(), {name, std::move(*value)});
        return true;
      }
    }
    for (const char* name : {"-cl-std", "-cl-nv-cstd"}) {
      if (auto value = valueOf(name)) {
        setStandard(std::move(*value));
        return true;
      }
    }
    if (const auto value = valueOf("-cl-nv-maxrregcount")) {
      options_.code.maxRegisters = numberIn(*value);
      return true;
    }
    if (const auto value = valueOf("-cl-nv-opt-level")) {
      options_.code.optimize = numberIn(*value) != 0;
      return true;
    }
    return valueOf("-cl-nv-arch").has_value();  // Code is always generated for the device.
  }

  std::string_view rest_;
  BuildStep step_;
  std::string word_;
  BuildOptions options_;
  bool linkOptionsEnabled_ = false;
};

}  // namespace

BuildOptions parseOptions(std::string_view text, BuildStep step) {
  return OptionParser(text, step).parse();
}

}  // namespace cuttle
