#include "codegen/generated.h"

#include <cstdlib>
#include <stdexcept>

#include "support/environment.h"

namespace cuttle::test {
namespace {

constexpr std::size_t kMostArguments = 16;

KernelCode generateFirstKernel(const Module& module, const Specialization& specialization,
                               const Target& target) {
  return generateKernel(module, module.kernels.at(0).name, target, specialization);
}

int occurrences(std::string_view whole, const std::string& part) {
  int count = 0;
  for (auto at = whole.find(part); at != std::string_view::npos; at = whole.find(part, at + 1))
    ++count;
  return count;
}

}  // namespace

std::shared_ptr<const Module> buildModule(const std::string& source, const std::string& options,
                                          const Target& target) {
  setenv("CUTTLE_CACHE_DIR", (scratchDirectory() / "cache").c_str(), 0);
  const BuildResult built = buildProgram({.text = source}, options, target);
  if (!built.module) throw std::runtime_error(built.log);
  return built.module;
}

Generated::Generated(const std::string& source, const Specialization& specialization,
                     const std::string& options, const Target& target)
    : KernelCode(
          generateFirstKernel(*buildModule(source, options, target), specialization, target)) {}

int Generated::count(const std::string& text) const { return occurrences(ptx, text); }

int Generated::countBefore(const std::string& text, const std::string& mark) const {
  return occurrences(std::string_view(ptx).substr(0, ptx.find(mark)), text);
}

KnownLaunch::KnownLaunch(const Shape& global)
    : known_{.arguments = std::vector<ArgumentFacts>(kMostArguments, {.alignment = 16}),
             .disjointBuffers = true,
             .smallBuffers = true,
             .zeroOffset = true,
             .globalSize = global} {}

KnownLaunch& KnownLaunch::value(std::size_t argument, std::int32_t number) {
  known_.arguments.at(argument).value.assign(reinterpret_cast<const char*>(&number), sizeof number);
  return *this;
}

KnownLaunch& KnownLaunch::alignment(std::uint32_t bytes) {
  for (ArgumentFacts& argument : known_.arguments) argument.alignment = bytes;
  return *this;
}

KnownLaunch& KnownLaunch::overlapping() {
  known_.disjointBuffers = false;
  return *this;
}

KnownLaunch& KnownLaunch::largeBuffers() {
  known_.smallBuffers = false;
  return *this;
}

KnownLaunch& KnownLaunch::local(const Shape& size) {
  known_.localSize = size;
  return *this;
}

KnownLaunch& KnownLaunch::reshaped(const Shape& block, const Shape& items) {
  known_.block = block;
  known_.itemsPerThread = items;
  return *this;
}

KnownLaunch& KnownLaunch::coarsened(const Shape& block, const Shape& items, std::uint32_t groups) {
  known_.groupsPerBlock = groups;
  return local({block[0] * items[0], block[1] * items[1], block[2] * items[2]})
      .reshaped(block, items);
}

KnownLaunch& KnownLaunch::depth(std::uint32_t turns) {
  known_.unrollDepth = turns;
  return *this;
}

}  // namespace cuttle::test
