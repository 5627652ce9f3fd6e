#include "ptx/module.h"

#include <algorithm>

#include "load/parser.h"

namespace cuttle::ptx {

Module::Module(std::string_view text) : program_(std::make_unique<Program>()) {
  parse(text, *program_);
  link(*program_);
}

Module::~Module() = default;

int Module::version() const { return program_->version; }

int Module::architecture() const { return program_->architecture; }

std::span<const Entry> Module::entries() const { return program_->entries; }

const Entry* Module::entry(std::string_view name) const {
  const auto found = std::ranges::find(program_->entries, name, &Entry::name);
  return found != program_->entries.end() ? &*found : nullptr;
}

std::span<std::byte> Module::variables() const { return program_->variables; }

std::span<std::byte> Module::variable(std::string_view name) const {
  const auto found = program_->variableExtents.find(std::string(name));
  if (found == program_->variableExtents.end()) return {};
  return variables().subspan(found->second.offset, found->second.bytes);
}

}  // namespace cuttle::ptx
