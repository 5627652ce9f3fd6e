#include "client/ptx_kernel.h"

#include <cuttle/error.h>

#include <algorithm>
#include <span>

#include "client/ptx_text.h"

namespace cuttle {
namespace {

constexpr std::string_view kPtxBlock = "__cuttle_parameters";
constexpr std::string_view kPtxLocalArguments = "__cuttle_local";

using PtxTokens = std::span<const PtxToken>;

// NVIDIA's driver passes the NDRange in environment registers.
std::size_t headerFieldOf(std::string_view name) {
  constexpr std::array kTriples{offsetof(LaunchHeader, firstGroup), offsetof(LaunchHeader, firstId),
                                offsetof(LaunchHeader, groupCount)};
  const std::uint32_t number = ptxNumber(name.substr(std::string_view("%envreg").size()));
  if (number < 9) return kTriples.at(number / 3) + number % 3 * sizeof(std::uint64_t);
  if (number == 9) return offsetof(LaunchHeader, dimensions);
  throw Error(CL_BUILD_PROGRAM_FAILURE, "The PTX reads {}, which Cuttle does not set.", name);
}

class PtxAdapter {
 public:
  explicit PtxAdapter(const KernelInfo& kernel)
      : kernel_(kernel),
        // A constant argument is a global address here, and loads do not say whose they are.
        constantsAreGlobal_(std::ranges::count(kernel.arguments, ArgumentKind::Constant,
                                               &ArgumentInfo::kind) != 0) {}

  void addSignature() {
    if (std::ranges::contains(kernel_.arguments, ArgumentKind::Local, &ArgumentInfo::kind)) {
      out_ += std::format("\n.extern .shared .align {} .b8 {}[];", kLocalArgumentAlignment,
                          kPtxLocalArguments);
    }
    out_ += std::format("\n.visible .entry {}(.param .align {} .b8 {}[{}])", kernel_.name,
                        kParameterBlockAlignment, kPtxBlock,
                        headerOffset(kernel_.argumentBytes) + sizeof(LaunchHeader));
  }

  void add(PtxTokens tokens) {
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      const std::string_view word = tokens[at].text;
      if (word == "," && at + 1 < tokens.size() && tokens[at + 1].text.starts_with("texmode_")) {
        ++at;
        continue;
      }
      out_ += tokens[at].space;
      if (word == "mov" || word == "ld") instruction_ = {out_.size(), at};
      const auto argument = std::ranges::find(kernel_.arguments, word, &ArgumentInfo::name);
      if (word.starts_with("%envreg")) {
        replaceInstruction(tokens, at, "ld.param.u32 {0}, [{1}+{2}]",
                           headerOffset(kernel_.argumentBytes) + headerFieldOf(word));
      } else if (argument == kernel_.arguments.end()) {
        out_ += constantsAreGlobal_ && word == ".const" ? ".global" : word;
      } else if (argument->kind == ArgumentKind::Local) {
        replaceInstruction(tokens, at,
                           "{{ .reg .u64 %__base; mov.u64 %__base, {3}; "
                           "ld.param.u32 {0}, [{1}+{2}]; add.u64 {0}, {0}, %__base; }}",
                           argument->offset);
        at += 2;  // The bracket and the semicolon.
      } else {
        std::size_t offset = argument->offset;
        if (at + 2 < tokens.size() && tokens[at + 1].text == "+") {
          at += 2;
          offset += ptxNumber(tokens[at].text);
        }
        out_ += std::format("{}+{}", kPtxBlock, offset);
      }
    }
  }

  std::string text() && { return std::move(out_); }

 private:
  // Of the move or load that has the token `at` as its source.
  void replaceInstruction(PtxTokens tokens, std::size_t at, std::string_view pattern,
                          std::size_t offset) {
    const auto [written, first] = instruction_;
    const auto words = tokens.first(at).subspan(std::min(first, at));
    const auto comma = std::ranges::find(words, ",", &PtxToken::text);
    if (written == 0 || comma == words.begin() || words.end() - comma > 2 || comma == words.end()) {
      throw Error(CL_BUILD_PROGRAM_FAILURE, "The PTX uses {} other than by moving or loading it.",
                  tokens[at].text);
    }
    out_.resize(written);
    out_ += std::vformat(pattern, std::make_format_args(std::prev(comma)->text, kPtxBlock, offset,
                                                        kPtxLocalArguments));
  }

  const KernelInfo& kernel_;
  bool constantsAreGlobal_;
  std::string out_;
  std::pair<std::size_t, std::size_t>
      instruction_;  // Where the last began: in out_, and in tokens.
};

}  // namespace

KernelCode adaptPtxKernel(std::string_view text, std::string_view kernel) try {
  const PtxText ptx = parsePtxText(text);
  const auto chosen = std::ranges::find_if(
      ptx.entries, [&](const PtxEntry& entry) { return entry.info.name == kernel; });
  if (chosen == ptx.entries.end()) {
    throw Error(CL_BUILD_PROGRAM_FAILURE, "The PTX has no kernel named {}.", kernel);
  }
  const PtxTokens tokens = ptx.tokens;
  PtxAdapter adapter(chosen->info);
  std::size_t done = 0;
  for (const PtxEntry& entry : ptx.entries) {
    adapter.add(tokens.first(entry.begin).subspan(done));
    done = entry.end;
    if (&entry != &*chosen) continue;
    adapter.addSignature();
    adapter.add(tokens.first(entry.end).subspan(entry.afterParameters));
  }
  adapter.add(tokens.subspan(done));
  return {.ptx = std::move(adapter).text() + '\n',
          .entry = std::string(kernel),
          .uses = std::vector<ArgumentUse>(chosen->info.arguments.size()),
          .hasHiddenAccesses = true};
} catch (const Error& error) {
  throw Error(CL_BUILD_PROGRAM_FAILURE, "{}", error.what());
}

}  // namespace cuttle
