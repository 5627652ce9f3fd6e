#include "types.h"

#include <utility>

namespace cuttle::ptx {

std::optional<Type> typeNamed(std::string_view name) {
  using enum Kind;
  static constexpr std::pair<std::string_view, Type> kTypes[] = {
      {"b32", {Bits, 32}},           {"b64", {Bits, 64}},
      {"b16", {Bits, 16}},           {"b8", {Bits, 8}},
      {"s32", {Signed, 32}},         {"s64", {Signed, 64}},
      {"s16", {Signed, 16}},         {"s8", {Signed, 8}},
      {"u32", {Unsigned, 32}},       {"u64", {Unsigned, 64}},
      {"u16", {Unsigned, 16}},       {"u8", {Unsigned, 8}},
      {"f32", {Float, 32}},          {"f64", {Float, 64}},
      {"f16", {Float, 16}},          {"f16x2", {Float, 32, true}},
      {"bf16", {BrainFloat, 16}},    {"bf16x2", {BrainFloat, 32, true}},
      {"s16x2", {Signed, 32, true}}, {"u16x2", {Unsigned, 32, true}},
      {"f32x2", {Float, 64, true}},  {"pred", {Predicate, 1}}};
  for (const auto& [text, type] : kTypes) {
    if (text == name) return type;
  }
  return std::nullopt;
}

std::optional<Space> spaceNamed(std::string_view name) {
  if (name == "global") return Space::Global;
  if (name == "const") return Space::Constant;
  if (name == "shared" || name == "shared::cta") return Space::Shared;
  if (name == "local") return Space::Local;
  if (name == "param" || name == "param::entry" || name == "param::func") return Space::Parameter;
  return std::nullopt;
}

}  // namespace cuttle::ptx
