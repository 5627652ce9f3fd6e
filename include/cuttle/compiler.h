#pragma once

// Building programs. Every function is thread-safe and blocks until it is done.

#include <cuttle/module.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cuttle {

inline constexpr std::size_t kMaxSourceBytes = 256UZ << 20;  // SPIR-V too.

struct Target {
  std::uint32_t architecture = 0;   // 90 for sm_90.
  std::uint32_t driverVersion = 0;  // As cuDriverGetVersion gives it; it limits the PTX version.
  std::uint64_t localMemoryBytes = 0;
  bool checksBounds = false;  // Kernels report and skip bad accesses (bounds_abi.h).
  bool keepsLines = false;    // Their code says which source line it is from.

  bool operator==(const Target&) const = default;
};

struct EmbeddedHeader {
  std::string name;
  std::string text;
};

struct SpecializationConstant {
  std::uint32_t id = 0;
  std::string bytes;
};

struct Source {
  enum class Language : std::uint8_t { OpenClC, SpirV };
  Language language = Language::OpenClC;
  std::string text;
  std::vector<EmbeddedHeader> headers;
  std::vector<SpecializationConstant> constants;
};

struct BuildResult {
  std::shared_ptr<const Module> module;  // Null when the build failed.
  std::string log;
};

// Bad options throw Error with the code for clBuildProgram, clCompileProgram and clLinkProgram.
BuildResult buildProgram(const Source& source, std::string_view options, const Target& target);
BuildResult compileProgram(const Source& source, std::string_view options, const Target& target);
BuildResult linkProgram(std::span<const std::shared_ptr<const Module>> inputs,
                        std::string_view options, const Target& target);
// clBuildProgram of a program that was created from a binary of any type.
BuildResult buildBinary(const std::shared_ptr<const Module>& binary, std::string_view options,
                        const Target& target);

std::string toProgramBinary(const Module& module);
// Throws CL_INVALID_BINARY.
std::shared_ptr<const Module> fromProgramBinary(std::string_view binary);

// The module's IR in LLVM's assembly language.
std::string portableIrText(const Module& module);

// Validates a SPIR-V module (throws CL_INVALID_VALUE) and lists its constants with their defaults.
std::vector<SpecializationConstant> inspectSpirV(std::string_view il);

// Starts a compiler process in the background, so that the first build does not wait for one.
void warmCompiler() noexcept;

}  // namespace cuttle
