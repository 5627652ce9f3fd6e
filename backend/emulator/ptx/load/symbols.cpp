#include "load/symbols.h"

#include <algorithm>
#include <charconv>
#include <format>

namespace cuttle::ptx {

void Symbols::open(Builder& builder) {
  constexpr std::size_t kMaxDepth = 256;
  if (scopes_.size() > kMaxDepth) lexer_.fail("Braces are nested too deeply.");
  builder_ = &builder;
  scopes_.push_back({.frameBytes = scopes_.back().frameBytes});
}

void Symbols::close() {
  const auto labels = std::move(scopes_.back().labels);
  scopes_.pop_back();
  for (const auto& [name, inner] : labels) {
    if (inner.defined) continue;
    if (atModuleScope()) lexer_.fail(std::format("The label '{}' is not defined.", name));
    builder_->forward(inner.block, label(name));
  }
}

void Symbols::declare(std::string_view name, const Symbol& symbol) {
  if (!scopes_.back().symbols.try_emplace(name, symbol).second) {
    lexer_.fail(std::format("'{}' is declared twice.", name));
  }
}

Symbol Symbols::newRegister(Type type, U32 elements) {
  Symbol symbol{.role = Symbol::Role::Register, .type = type, .elements = elements};
  std::generate_n(symbol.values.begin(), elements,
                  [&] { return builder_->newRegister(type.row()); });
  return symbol;
}

void Symbols::declareRegister(std::string_view name, Type type, U32 elements) {
  declare(name, newRegister(type, elements));
}

void Symbols::declareRegisters(std::string_view prefix, U32 count, Type type, U32 elements) {
  if (!scopes_.back().ranges.try_emplace(prefix, count, type, elements).second) {
    lexer_.fail(std::format("'{}' is declared twice.", prefix));
  }
}

const Symbol* Symbols::find(std::string_view name) {
  const std::string_view prefix = name.substr(0, name.find_last_not_of("0123456789") + 1);
  U32 index = ~U32{0};
  std::from_chars(name.data() + prefix.size(), name.data() + name.size(), index);
  for (std::size_t level = scopes_.size(); level-- > 0;) {
    Scope& scope = scopes_[level];
    if (const auto found = scope.symbols.find(name); found != scope.symbols.end()) {
      return &found->second;
    }
    // A register of a range comes to exist when it is first named.
    const auto range = scope.ranges.find(prefix);
    if (range != scope.ranges.end() && index < range->second.count) {
      return &(scope.symbols[name] = newRegister(range->second.type, range->second.elements));
    }
  }
  return nullptr;
}

U32 Symbols::allocateInFrame(U64 bytes, U32 alignment) {
  const U64 offset = alignUp(scopes_.back().frameBytes, alignment);
  if (offset + bytes > kMaxLocalBytes) lexer_.fail("The function uses too much local memory.");
  scopes_.back().frameBytes = offset + bytes;
  Function& function = builder_->function();
  function.localBytes = std::max(function.localBytes, scopes_.back().frameBytes);
  function.localAlignment = std::max(function.localAlignment, alignment);
  return offset;
}

Symbols::Label& Symbols::labelHere(std::string_view name) {
  const auto [place, added] = scopes_.back().labels.try_emplace(name);
  if (added) place->second.block = builder_->newBlock();
  return place->second;
}

BlockId Symbols::label(std::string_view name) { return labelHere(name).block; }

BlockId Symbols::defineLabel(std::string_view name) {
  Label& label = labelHere(name);
  if (label.defined) lexer_.fail(std::format("The label '{}' is defined twice.", name));
  label.defined = true;
  return label.block;
}

}  // namespace cuttle::ptx
