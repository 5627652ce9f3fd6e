#include <cuttle/compiler.h>
#include <cuttle/installation.h>
#include <cuttle/kernel_code.h>
#include <fcntl.h>

#include <algorithm>

#include "client/files.h"
#include "client/module_digest.h"
#include "client/options.h"
#include "client/process_pool.h"
#include "client/ptx_kernel.h"
#include "client/ptx_text.h"
#include "protocol/limits.h"

namespace cuttle {
namespace {

// Changes when the compiler or the built-in library is replaced.
const Digest& compilerIdentity() {
  static const Digest identity = [] {
    std::vector<std::string> stamps{CUTTLE_VERSION};
    std::error_code missing;
    for (const auto& file :
         std::filesystem::recursive_directory_iterator(privateDirectory(), missing)) {
      if (!file.is_regular_file(missing)) continue;
      stamps.push_back(encode(file.path().filename().native(), file.file_size(missing),
                              file.last_write_time(missing).time_since_epoch().count()));
    }
    std::ranges::sort(stamps);
    return digestOf(encode(stamps));
  }();
  return identity;
}

bool isUnchanged(const FileUse& use) {
  const Descriptor file(open(use.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!use.contents) return file.get() < 0;
  const std::optional<std::string> bytes = readContents(file);
  return bytes && digestOf(*bytes) == *use.contents;
}

void storeReply(const Digest& key, std::string_view reply) { writeCache(key, {&reply, 1}); }

Built findOrBuild(std::string request) {
  const Digest key = extendDigest(compilerIdentity(), request);
  const auto find = [&]() -> std::optional<Built> {
    const auto entry = readCache(key);
    if (!entry) return std::nullopt;
    auto built = decode<Built>(entry->at(0));
    if (!std::ranges::all_of(built.files, isUnchanged)) return std::nullopt;
    return built;
  };
  return findOrMake(key, find, [&] {
    // The directory is not in the key: relative paths are checked from wherever the next build is.
    std::error_code removed;
    encodeTo(request, std::filesystem::current_path(removed).native());
    const std::string reply = askCompiler(request);
    auto built = decode<Built>(reply);
    if (built.module && built.repeatable) storeReply(key, reply);
    return built;
  });
}

BuildResult failedBuild(std::string_view sentence) {
  return {nullptr, std::format("error: {}\n", sentence)};
}

BuildResult runBuild(std::string request) try {
  Built built = findOrBuild(std::move(request));
  return {built.module ? seal(std::move(*built.module)) : nullptr, std::move(built.log)};
} catch (const Error& error) {
  return failedBuild(error.what());
}

std::string tooLarge(std::size_t bytes) {
  return std::format("The program has {} bytes; the limit is {} MiB.", bytes,
                     kMaxSourceBytes / kMebibyte);
}

BuildResult compileSource(const Source& source, const BuildOptions& options, const Target& target) {
  std::size_t bytes = source.text.size();
  for (const EmbeddedHeader& header : source.headers) bytes += header.text.size();
  if (bytes > kMaxSourceBytes) return failedBuild(tooLarge(bytes));
  return runBuild(encode(Operation::Compile, source, options, target));
}

BuildResult linkModules(std::span<const std::shared_ptr<const Module>> inputs,
                        const BuildOptions& options, const Target& target) {
  std::string request = encode(Operation::Link, inputs.size());
  for (const auto& input : inputs) encodeTo(request, *input);
  request += encode(options, target);
  return runBuild(std::move(request));
}

}  // namespace

BuildResult buildProgram(const Source& source, std::string_view options, const Target& target) {
  return compileSource(source, parseOptions(options, BuildStep::Build), target);
}

BuildResult compileProgram(const Source& source, std::string_view options, const Target& target) {
  return compileSource(source, parseOptions(options, BuildStep::Compile), target);
}

BuildResult linkProgram(std::span<const std::shared_ptr<const Module>> inputs,
                        std::string_view options, const Target& target) {
  return linkModules(inputs, parseOptions(options, BuildStep::Link), target);
}

BuildResult buildBinary(const std::shared_ptr<const Module>& binary, std::string_view options,
                        const Target& target) {
  const BuildOptions parsed = parseOptions(options, BuildStep::Build);
  if (isPtxText(binary->bitcode)) return {binary, ""};
  return linkModules({&binary, 1}, parsed, target);
}

std::string portableIrText(const Module& module) {
  return decode<std::string>(askCompiler(encode(Operation::Print, module.bitcode)));
}

std::vector<SpecializationConstant> inspectSpirV(std::string_view il) {
  if (il.size() > kMaxSourceBytes) throw Error(CL_INVALID_VALUE, "{}", tooLarge(il.size()));
  const std::string request = encode(Operation::InspectSpirV, il);
  const Digest key = extendDigest(compilerIdentity(), request);
  if (const auto entry = readCache(key)) {
    return decode<std::vector<SpecializationConstant>>(entry->at(0));
  }
  try {
    const std::string reply = askCompiler(request);
    storeReply(key, reply);
    return decode<std::vector<SpecializationConstant>>(reply);
  } catch (const Error& error) {
    throw Error(CL_INVALID_VALUE, "{}", error.what());
  }
}

KernelCode generateKernel(const Module& module, const std::string& kernel, const Target& target,
                          const Specialization& specialization) {
  if (isPtxText(module.bitcode)) return adaptPtxKernel(module.bitcode, kernel);
  return parseKernelCode(
      askCompiler(encode(Operation::Generate, module, kernel, target, specialization)));
}

Digest kernelCodeKey(const Module& module, const std::string& kernel, const Target& target,
                     const Specialization& specialization) {
  return extendDigest(compilerIdentity(),
                      encode(Operation::Generate, module.digest, kernel, target, specialization));
}

std::string serialize(const KernelCode& code) { return encode(code); }

KernelCode parseKernelCode(std::string_view bytes) { return decode<KernelCode>(bytes); }

}  // namespace cuttle
