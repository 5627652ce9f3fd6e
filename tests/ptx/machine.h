#pragma once

// Runs small kernels on the interpreter, with no driver around it.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ptx/launch.h"

namespace cuttle::ptx {

using Words = std::vector<std::uint32_t>;

// The kernel "test" starts with the address of the memory in %memory, %tid.x in %t, the thread's
// index in the grid in %i and that word's address in %own. %p, %h, %r and %d are ranges of
// registers of 1, 16, 32 and 64 bits.
std::string moduleWith(const std::string& body, const std::string& declarations = "");

class Machine : public Resources {
 public:
  explicit Machine(std::uint32_t threads = 1, std::uint32_t blocks = 1);

  std::optional<Fault> attempt(const std::string& text);
  // These throw if the kernel faults, or if it does not.
  const Words& run(const std::string& body, const std::string& declarations = "");
  Fault fault(const std::string& body, const std::string& declarations = "");

  [[nodiscard]] std::optional<AddressRange> rangeAt(std::uint64_t address) const override;
  [[nodiscard]] std::optional<Texture> texture(std::uint64_t handle) const override;
  [[nodiscard]] std::optional<Image> surface(std::uint64_t handle) const override;

  Launch launch;
  Words memory;  // A word for each thread.
  bool writable = true;
  Texture image;  // Both the texture and the surface whose handle is 1.
};

template <typename Make>
Words generated(std::uint32_t count, Make make) {
  Words words(count);
  for (std::uint32_t index = 0; index < count; ++index) words[index] = make(index);
  return words;
}

}  // namespace cuttle::ptx
