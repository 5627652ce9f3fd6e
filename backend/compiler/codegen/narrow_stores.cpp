// PTX lets a store take the low bits of a wider register. NVIDIA's assembler (CUDA 13.0) converts
// the value instead, if floating-point arithmetic wrote that register. LLVM's back end makes such
// stores, of unaligned values among others, so each gets a register of its own width in the PTX.

#include <format>

#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

// Zero unless the opcode stores integers of at most 32 bits.
unsigned storedBits(StringRef opcode) {
  if (!opcode.starts_with("st.") && !opcode.starts_with("sust.b.")) return 0;
  for (const StringRef word : split(opcode, '.')) {
    unsigned bits = 0;
    if (word.find_first_of("bus") == 0 && !word.drop_front().getAsInteger(10, bits)) {
      return bits <= 32 ? bits : 0;
    }
  }
  return 0;
}

// Zero unless the operand is one of LLVM's registers.
unsigned registerBits(StringRef operand) {
  return StringSwitch<unsigned>(operand.rtrim("0123456789"))
      .Case("%rs", 16)
      .Case("%r", 32)
      .Case("%rd", 64)
      .Default(0);
}

StringRef lastWord(StringRef text) {
  text = text.rtrim();
  return text.substr(text.find_last_of(" \t\n{}:") + 1);
}

// A statement has whatever came after the last semicolon, such as labels and comments.
void appendStatement(StringRef statement, std::string& result) {
  const auto [address, operands] = statement.rsplit(']');
  const StringRef opcode = lastWord(address.rsplit('[').first);
  const unsigned bits = storedBits(opcode);
  const StringRef list = operands.ltrim(" \t\n,");
  const StringRef values =
      list.starts_with("{") ? list.drop_front().split('}').first : list.split(',').first;
  const auto isWide = [&](StringRef value) { return registerBits(value.trim()) > bits; };
  if (bits == 0 || none_of(split(values, ','), isWide)) {
    result.append(statement) += ';';
    return;
  }

  const auto upTo = [&](StringRef part) {
    return statement.take_front(part.begin() - statement.begin());
  };
  const StringRef guard = lastWord(upTo(opcode));
  const StringRef before = upTo(guard.starts_with("@") ? guard : opcode);
  std::string conversions;
  SmallVector<std::string> narrowed;
  for (const StringRef value : split(values, ',')) {
    narrowed.push_back(isWide(value) ? std::format("%low{}", narrowed.size()) : value.str());
    if (!isWide(value)) continue;
    conversions += std::format(".reg .b{0} {1}; cvt.u{0}.u{2} {1}, {3}; ", bits, narrowed.back(),
                               registerBits(value.trim()), value.trim().str());
  }
  result += before.str() + "{ " + conversions + upTo(values).substr(before.size()).str() +
            join(narrowed, ", ") + statement.substr(upTo(values).size() + values.size()).str() +
            "; }";
}

}  // namespace

std::string narrowStoredValues(StringRef ptx) {
  std::string result;
  for (std::size_t end = 0; (end = ptx.find(';')) != StringRef::npos; ptx = ptx.substr(end + 1)) {
    appendStatement(ptx.take_front(end), result);
  }
  return result.append(ptx);
}

}  // namespace cuttle::codegen
