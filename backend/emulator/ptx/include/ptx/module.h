#pragma once

// A parsed PTX module. It is immutable once made, so any number of grids may run it at once.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace cuttle::ptx {

using Extent = std::array<std::uint32_t, 3>;

// Its sentence names the line and, where there is one, the instruction.
class ParseError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Function;
struct Program;

struct Parameter {
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
};

struct Entry {
  std::string name;
  std::vector<Parameter> parameters;
  std::uint32_t parameterBytes = 0;
  std::uint32_t staticSharedBytes = 0;
  std::uint32_t frameBytes = 0;           // Local memory that a thread needs before any call.
  std::uint32_t registers = 0;            // An estimate of what the assembler would allocate.
  std::optional<Extent> maxThreads;       // .maxntid
  std::optional<Extent> requiredThreads;  // .reqntid
  const Function* function = nullptr;
  const Program* program = nullptr;
};

class Module {
 public:
  explicit Module(std::string_view text);  // Throws ParseError.
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  [[nodiscard]] int version() const;       // 78 for ".version 7.8".
  [[nodiscard]] int architecture() const;  // 90 for ".target sm_90".
  [[nodiscard]] std::span<const Entry> entries() const;
  [[nodiscard]] const Entry* entry(std::string_view name) const;  // Null if there is none.

  // The .global and .const variables lie initialised in one block, which the module owns and its
  // kernels may always access. An unknown name gives an empty span.
  [[nodiscard]] std::span<std::byte> variables() const;
  [[nodiscard]] std::span<std::byte> variable(std::string_view name) const;

 private:
  std::unique_ptr<Program> program_;
};

}  // namespace cuttle::ptx
