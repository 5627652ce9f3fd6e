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
      } else if (word == ".global" && ptx_.tokens[begin].space.ends_with('\n')) {
        readVariable();
      }
    }
    if (!hasWideAddresses) throw Error(CL_INVALID_BINARY, "The PTX lacks .address_size 64.");
    refuseSharedVariables();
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

  void readVariable() {
    std::string_view word = take();
    while (word.starts_with('.') || std::isdigit(static_cast<unsigned char>(word[0])) != 0) {
      word = take();
    }
    // The compiler's own names have a dollar sign: printf's formats, which never change.
    if (!word.contains('$')) variables_[word] = nullptr;
  }

  // Each kernel becomes a module of its own, and would get its own copy.
  void refuseSharedVariables() {
    for (const PtxEntry& entry : ptx_.entries) {
      for (std::size_t at = entry.afterParameters; at < entry.end; ++at) {
        const auto user = variables_.find(ptx_.tokens[at].text);
        if (user == variables_.end()) continue;
        if (user->second != nullptr && user->second != &entry) {
          throw Error(CL_INVALID_BINARY, "The PTX's kernels share the variable {}.", user->first);
        }
        user->second = &entry;
      }
    }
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
  std::map<std::string_view, const PtxEntry*> variables_;  // With a kernel that uses each.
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
  return ptx;
}

}  // namespace cuttle
