#include <cuttle/compiler.h>

#include "client/module_digest.h"
#include "client/ptx_text.h"
#include "protocol/limits.h"

// The format is in docs/compiler.md. Binaries outlive releases, so it names each field itself and
// holds nothing that the runtime derives, such as the layout of arguments.

namespace cuttle {
namespace {

constexpr std::string_view kBinaryMagic =
    "\x7F"
    "CUTTLE\n";
constexpr std::uint32_t kBinaryVersion = 1;

// From bit 0 up.
constexpr std::array kBinaryFlags{&CodeOptions::optimize, &CodeOptions::relaxedMath,
                                  &CodeOptions::flushDenormals, &CodeOptions::exactDivideSqrt};

std::shared_ptr<const Module> fromPtxText(std::string_view text) {
  if (text.size() > kMaxSourceBytes) {
    throw Error(CL_INVALID_BINARY, "The PTX is over {} MiB.", kMaxSourceBytes / kMebibyte);
  }
  Module module{.type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE, .bitcode = std::string(text)};
  for (PtxEntry& entry : parsePtxText(text).entries)
    module.kernels.push_back(std::move(entry.info));
  return seal(std::move(module));
}

}  // namespace

std::string toProgramBinary(const Module& module) {
  if (isPtxText(module.bitcode)) return module.bitcode;
  std::uint32_t flags = 0;
  for (std::size_t bit = 0; bit < kBinaryFlags.size(); ++bit) {
    if (module.options.*kBinaryFlags[bit]) flags |= 1U << bit;
  }
  std::string binary(kBinaryMagic);
  binary += encode(kBinaryVersion, static_cast<std::uint32_t>(module.type), flags,
                   module.options.maxRegisters, module.bitcode);
  const Digest checksum = digestOf(binary);
  return binary += encode(checksum[0], checksum[1]);
}

std::shared_ptr<const Module> fromProgramBinary(std::string_view binary) {
  if (isPtxText(binary)) return fromPtxText(binary);
  if (!binary.starts_with(kBinaryMagic)) {
    throw Error(CL_INVALID_BINARY, "These {} bytes are neither Cuttle's program binary nor PTX.",
                binary.size());
  }
  Decoder fields(binary.substr(kBinaryMagic.size()));
  if (const auto version = fields.next<std::uint32_t>(); version != kBinaryVersion) {
    throw Error(CL_INVALID_BINARY, "The binary has format {}; this release of Cuttle reads {}.",
                version, kBinaryVersion);
  }
  Module module;
  module.type = fields.next<std::uint32_t>();
  const auto flags = fields.next<std::uint32_t>();
  for (std::size_t bit = 0; bit < kBinaryFlags.size(); ++bit) {
    module.options.*kBinaryFlags[bit] = (flags >> bit & 1U) != 0;
  }
  module.options.maxRegisters = fields.next<std::uint32_t>();
  module.bitcode = fields.next<std::string>();

  const Digest checksum = digestOf(binary.substr(0, binary.size() - fields.rest().size()));
  const bool knownType = module.type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT ||
                         module.type == CL_PROGRAM_BINARY_TYPE_LIBRARY ||
                         module.type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  if (fields.rest() != encode(checksum[0], checksum[1]) || !knownType ||
      isPtxText(module.bitcode)) {
    throw Error(CL_INVALID_BINARY, "The binary is damaged: its checksum does not match.");
  }
  return seal(std::move(module));
}

}  // namespace cuttle
