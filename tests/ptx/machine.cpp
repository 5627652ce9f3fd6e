#include "machine.h"

#include <stdexcept>

namespace cuttle::ptx {

std::string moduleWith(const std::string& body, const std::string& declarations) {
  return ".version 8.8\n.target sm_100\n.address_size 64\n" + declarations + R"(
.visible .entry test(.param .align 8 .b8 block[8]) {
  .reg .pred %p<8>; .reg .b16 %h<8>; .reg .b32 %r<8>, %t, %i; .reg .b64 %d<8>, %memory, %own;
  ld.param.b64 %memory, [block];
  mov.u32 %t, %tid.x; mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ntid.x;
  mad.lo.u32 %i, %r0, %r1, %t;
  mad.wide.u32 %own, %i, 4, %memory;
)" + body +
         "\n}\n";
}

Machine::Machine(std::uint32_t threads, std::uint32_t blocks)
    : launch{.grid = {blocks, 1, 1}, .block = {threads, 1, 1}}, memory(threads * blocks) {}

std::optional<Fault> Machine::attempt(const std::string& text) {
  const Module module(text);
  const std::uint32_t* address = memory.data();
  launch.parameters = std::as_bytes(std::span(&address, 1));
  return ptx::run(*module.entry("test"), launch, *this);
}

const Words& Machine::run(const std::string& body, const std::string& declarations) {
  if (const auto raised = attempt(moduleWith(body, declarations))) {
    throw std::runtime_error(raised->message);
  }
  return memory;
}

Fault Machine::fault(const std::string& body, const std::string& declarations) {
  return attempt(moduleWith(body, declarations)).value();
}

std::optional<AddressRange> Machine::rangeAt(std::uint64_t address) const {
  const auto begin = reinterpret_cast<std::uint64_t>(memory.data());
  const std::uint64_t end = begin + memory.size() * sizeof memory[0];
  if (address < begin || address >= end) return std::nullopt;
  return AddressRange{begin, end, writable};
}

std::optional<Texture> Machine::texture(std::uint64_t handle) const {
  return handle == 1 ? std::optional(image) : std::nullopt;
}

std::optional<Image> Machine::surface(std::uint64_t handle) const {
  return handle == 1 ? std::optional(image.image) : std::nullopt;
}

}  // namespace cuttle::ptx
