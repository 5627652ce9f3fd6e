#include "client/ptx_text.h"

#include <cuttle/error.h>
#include <cuttle/kernel_abi.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <map>

namespace cuttle {
namespace {

constexpr std::uint32_t kMaxPtxNumber = 1U << 20;

bool isPtxNameCharacter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' || c == '%';
}

std::size_t offsetAfter(std::string_view text, std::string_view closer, std::size_t from) {
  const std::size_t at = text.find(closer, from);
  return at == std::string_view::npos ? text.size() : at + closer.size();
}

// Its text is empty at the end.
PtxToken takePtxToken(std::string_view& rest) {
  std::size_t start = 0;
  while (start < rest.size()) {
    if (rest.substr(start, 2) == "//") {
      start = offsetAfter(rest, "\n", start);
    } else if (rest.substr(start, 2) == "/*") {
      start = offsetAfter(rest, "*/", start + 2);
    } else if (std::isspace(static_cast<unsigned char>(rest[start])) != 0 || rest[start] == '\0') {
      ++start;
    } else {
      break;
    }
  }
  const std::string_view text = rest.substr(start);
  std::size_t length = text.empty() ? 0 : 1;
  if (text.starts_with('"')) {
    length = offsetAfter(text, "\"", 1);
  } else if (!text.empty() && (text[0] == '.' || isPtxNameCharacter(text[0]))) {
    while (length < text.size() && isPtxNameCharacter(text[length])) ++length;
  }
  const PtxToken token{rest.substr(0, start), text.substr(0, length)};
  rest = text.substr(length);
  return token;
}

class PtxSignatureReader {
 public:
  explicit PtxSignatureReader(PtxText& ptx) : ptx_(ptx) {}

  void read() {
    bool hasWideAddresses = false;
    while (at_ < ptx_.tokens.size()) {
      const std::size_t begin = at_;
      accept(".visible");
      const std::string_view word = take();
      if (word == ".entry") {
        readEntry(begin);
      } else if (word == ".address_size") {
        if (take() != "64") throw Error(CL_INVALID_BINARY, "The PTX is not for 64-bit addresses.");
        hasWideAddresses = true;
      } else if (word.starts_with("%envreg")) {
        throw Error(CL_INVALID_BINARY, "The PTX asks for work-item ids outside a kernel's body.");
      }
    }
    if (!hasWideAddresses) throw Error(CL_INVALID_BINARY, "The PTX lacks .address_size 64.");
  }

 private:
  std::string_view take() {
    if (at_ == ptx_.tokens.size()) throw Error(CL_INVALID_BINARY, "The PTX is cut short.");
    return ptx_.tokens[at_++].text;
  }

  bool accept(std::string_view word) {
    const bool found = at_ < ptx_.tokens.size() && ptx_.tokens[at_].text == word;
    if (found) ++at_;
    return found;
  }

  // Such as `.param .u64 .ptr .global .align 4 name` or `.param .align 16 .b8 name[32]`.
  void readParameter(KernelInfo& kernel) {
    ArgumentInfo& argument = kernel.arguments.emplace_back();
    std::uint32_t alignment = 1;
    std::string_view word = take();
    for (; word.starts_with('.'); word = take()) {
      if (word == ".align") {
        alignment = ptxNumber(take());
      } else if (word == ".ptr" || word == ".global") {
        argument.kind = ArgumentKind::Global;
      } else if (word == ".const") {
        argument.kind = ArgumentKind::Constant;
      } else if (word == ".shared") {
        argument.kind = ArgumentKind::Local;
      } else if (word.ends_with("ref")) {
        throw Error(CL_INVALID_BINARY, "The PTX kernel {} takes images; build it from source.",
                    kernel.name);
      } else if (word != ".param") {
        argument.size = ptxNumber(word.substr(std::min<std::size_t>(2, word.size()))) / 8;
      }
    }
    argument.name = word;
    if (argument.kind == ArgumentKind::Local) argument.size = sizeof(std::uint32_t);
    if (argument.kind != ArgumentKind::Value) alignment = 1;  // That was the pointee's.
    alignment = std::max(alignment, argument.size);
    std::uint64_t size = argument.size;
    if (accept("[")) {
      size *= ptxNumber(take());
      take();
    }
    alignment = std::min<std::uint32_t>(std::bit_ceil(alignment), kParameterBlockAlignment);
    argument.offset = (kernel.argumentBytes + alignment - 1) & ~(alignment - 1);
    if (size == 0 || argument.offset + size > kMaxPtxNumber) {
      throw Error(CL_INVALID_BINARY, "The PTX parameter {} has {} bytes.", word, size);
    }
    argument.size = size;
    kernel.argumentBytes = argument.offset + argument.size;
  }

  void readEntry(std::size_t begin) {
    PtxEntry& entry = ptx_.entries.emplace_back();
    entry.begin = begin;
    entry.info.name = take();
    entry.info.usesInlinePtx = true;  // Only the assembler can tell whether it is valid.
    if (accept("(")) {
      while (!accept(")")) {
        readParameter(entry.info);
        accept(",");
      }
    }
    entry.afterParameters = at_;
    while (!accept("{")) {
      if (take() != ".reqntid") continue;
      auto& size = entry.info.requiredLocalSize;
      size = {ptxNumber(take()), 1, 1};
      for (std::size_t axis = 1; axis < size.size() && accept(","); ++axis) {
        size[axis] = ptxNumber(take());
      }
    }
    for (std::size_t depth = 1; depth > 0;) {
      const std::string_view word = take();
      if (word == "{") ++depth;
      if (word == "}") --depth;
    }
    entry.end = at_;
  }

  PtxText& ptx_;
  std::size_t at_ = 0;
};

// Which of a module's kernels, functions and variables mention which.
class PtxSymbols {
 public:
  explicit PtxSymbols(const std::vector<PtxToken>& tokens) {
    for (const PtxToken& token : tokens) {
      if (depth_ == 0) {
        readOuter(token.text);
      } else if (current_ != nullptr) {
        readInner(token);
      }
      if (std::string_view("{([").contains(token.text)) ++depth_;
      if (std::string_view("})]").contains(token.text) && depth_ > 0) --depth_;
      if (depth_ == 0 && token.text == "}") current_ = nullptr;
      previous_ = token.text;
    }
  }

  // Each kernel becomes a module of its own, and would get its own copy.
  void claimVariables(const PtxEntry& kernel) {
    std::vector<std::string_view> pending{kernel.info.name};
    while (!pending.empty()) {
      const auto found = symbols_.find(pending.back());
      pending.pop_back();
      if (found == symbols_.end() || found->second.user == &kernel) continue;
      auto& [name, symbol] = *found;
      if (symbol.holdsState && symbol.user != nullptr) {
        throw Error(CL_INVALID_BINARY, "The PTX's kernels share the global memory of {}.", name);
      }
      symbol.user = &kernel;
      pending.append_range(symbol.mentions);
    }
  }

 private:
  struct Symbol {
    std::vector<std::string_view> mentions;
    bool holdsState = false;         // It is a global variable, or a function that declares one.
    const PtxEntry* user = nullptr;  // The last kernel that reached it.
  };

  static bool isName(std::string_view word) {
    return isPtxNameCharacter(word[0]) && std::isdigit(static_cast<unsigned char>(word[0])) == 0;
  }

  // String literals, the initial values of private arrays, and the math library's tables.
  static bool isCompilersConstant(std::string_view name) {
    constexpr std::array kPrefixes{"$str", "_$_str", "__const_$", "__cudart_"};
    return std::ranges::any_of(kPrefixes,
                               [&](const char* prefix) { return name.starts_with(prefix); });
  }

  void readOuter(std::string_view word) {
    if (word == ".global" || word == ".alias" || word == ";") statement_ = word;
    if (word == ";") current_ = nullptr;
    if (!isName(word)) return;
    if (previous_ == "=" || (previous_ == "," && statement_ == ".alias")) {
      if (current_ != nullptr) current_->mentions.push_back(word);
    } else {
      current_ = &symbols_[word];
      current_->holdsState |= statement_ == ".global" && !isCompilersConstant(word);
    }
  }

  void readInner(const PtxToken& token) {
    if (isName(token.text)) current_->mentions.push_back(token.text);
    if (token.text != ".global") return;
    // Otherwise it qualifies an instruction or a parameter.
    current_->holdsState |= std::string_view("{};").contains(previous_) ||
                            (token.space.contains('\n') && previous_ != ".ptr");
  }

  std::map<std::string_view, Symbol> symbols_;
  Symbol* current_ = nullptr;  // Whose declaration is being read.
  std::size_t depth_ = 0;      // In brackets of any kind.
  std::string_view statement_;
  std::string_view previous_;
};

}  // namespace

std::uint32_t ptxNumber(std::string_view token) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(token.begin(), token.end(), number);
  if (error != std::errc() || end != token.end() || number > kMaxPtxNumber) {
    throw Error(CL_INVALID_BINARY, "The PTX has '{:.40}' where a small number belongs.", token);
  }
  return number;
}

bool isPtxText(std::string_view bytes) { return takePtxToken(bytes).text == ".version"; }

PtxText parsePtxText(std::string_view text) {
  PtxText ptx;
  for (PtxToken token; !(token = takePtxToken(text)).text.empty();) ptx.tokens.push_back(token);
  PtxSignatureReader(ptx).read();
  if (ptx.entries.size() > 1) {
    PtxSymbols symbols(ptx.tokens);
    for (const PtxEntry& entry : ptx.entries) symbols.claimVariables(entry);
  }
  return ptx;
}

}  // namespace cuttle
