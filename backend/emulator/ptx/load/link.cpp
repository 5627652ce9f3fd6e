#include <algorithm>
#include <format>
#include <unordered_map>

#include "load/parser.h"

namespace cuttle::ptx {
namespace {

constexpr U64 kMaxStaticSharedBytes = 48 << 10;

class KernelLinker {
 public:
  KernelLinker(const Program& program, const std::vector<U32>& indirectTargets, Function& kernel)
      : program_(program), indirectTargets_(indirectTargets), kernel_(kernel) {}

  void link(Entry& entry) {
    walkCalls();
    const U64 frameBytes = depths_[&kernel_];
    if (frameBytes > kMaxLocalBytes) refuse("uses too much local memory");
    entry.frameBytes = frameBytes;
    entry.staticSharedBytes = layOutShared();
    entry.registers = estimateRegisters(entry);
  }

 private:
  [[noreturn]] void refuse(std::string_view problem) const {
    throw ParseError(std::format("The kernel '{}' {}.", kernel_.name, problem));
  }

  [[nodiscard]] const Function* callee(const Function& caller, std::size_t index) const {
    if (index < caller.callees.size()) return &program_.functions[caller.callees[index]];
    index -= caller.callees.size();
    if (!caller.callsIndirectly || index >= indirectTargets_.size()) return nullptr;
    return &program_.functions[indirectTargets_[index]];
  }

  // Finds the local memory of the deepest chain of calls from each function, without recursion.
  void walkCalls() {
    struct Visit {
      const Function* function;
      std::size_t next = 0;
      U64 deepest = 0;
    };
    depths_[&kernel_] = 0;
    for (std::vector<Visit> stack{{&kernel_}}; !stack.empty();) {
      Visit& visit = stack.back();
      const Function* next = callee(*visit.function, visit.next);
      if (next == nullptr) {
        finishFunction(*visit.function, visit.deepest);
        stack.pop_back();
      } else if (const auto [depth, added] = depths_.try_emplace(next); added) {
        stack.push_back({next});
      } else {
        visit.deepest = std::max(visit.deepest, depth->second + next->localAlignment);
        ++visit.next;
      }
    }
  }

  void finishFunction(const Function& function, U64 calleeBytes) {
    if (!function.defined) refuse(std::format("calls '{}', which is not defined", function.name));
    depths_[&function] = function.localBytes + calleeBytes;
    kernel_.needsStack |= function.allocates || !function.calls.empty();
    shared_.append_range(function.sharedVariables);
    registerBytes_ = std::max(registerBytes_, function.registerBytes);
  }

  U32 layOutShared() {
    std::ranges::sort(shared_);
    shared_.erase(std::unique(shared_.begin(), shared_.end()), shared_.end());
    U64 bytes = 0;
    U32 dynamicAlignment = 1;
    for (const U32 index : shared_) {
      const SharedVariable& variable = program_.sharedVariables[index];
      if (variable.dynamic) {
        dynamicAlignment = std::max({dynamicAlignment, variable.alignment, 16U});
        continue;
      }
      bytes = alignUp(bytes, variable.alignment);
      kernel_.sharedOffsets[index] = bytes;
      bytes += variable.bytes;
      if (bytes > kMaxStaticSharedBytes) refuse("uses more than 48 KiB of static shared memory");
    }
    return kernel_.dynamicSharedOffset = alignUp(bytes, dynamicAlignment);
  }

  // The assembler spills so that a kernel can run with the threads that it asks for.
  [[nodiscard]] U32 estimateRegisters(const Entry& entry) const {
    constexpr U32 kBlockRegisters = 64 << 10;
    constexpr U32 kFewest = 16;
    U32 most = entry.registers != 0 ? std::min(entry.registers, 255U) : 255;
    if (const auto extent = entry.requiredThreads ? entry.requiredThreads : entry.maxThreads) {
      const U32 threads = std::clamp((*extent)[0] * (*extent)[1] * (*extent)[2], 1U, 1024U);
      most = std::min<U32>(most, kBlockRegisters / alignUp(threads, 4 * kLanes) / 8 * 8);
    }
    // Rows are shared less cleverly than the assembler shares registers.
    return std::min(most, kFewest + registerBytes_ / rowBytes(Row::Narrow) / 4);
  }

  const Program& program_;
  const std::vector<U32>& indirectTargets_;
  Function& kernel_;
  std::unordered_map<const Function*, U64> depths_;
  std::vector<U32> shared_;
  U32 registerBytes_ = 0;
};

}  // namespace

bool Signature::matches(const Signature& other) const {
  const auto sameSizes = [](const std::vector<Parameter>& a, const std::vector<Parameter>& b) {
    return std::ranges::equal(a, b, {}, &Parameter::bytes, &Parameter::bytes);
  };
  return sameSizes(parameters, other.parameters) && sameSizes(results, other.results);
}

void link(Program& program) {
  std::vector<U32> indirectTargets;
  std::unordered_map<const Function*, Function*> kernels;
  for (U32 index = 0; index < program.functions.size(); ++index) {
    Function& function = program.functions[index];
    if (function.isKernel) {
      kernels[&function] = &function;
    } else if (function.addressTaken) {
      indirectTargets.push_back(index);
    }
  }
  for (Entry& entry : program.entries) {
    KernelLinker(program, indirectTargets, *kernels.at(entry.function)).link(entry);
  }
}

}  // namespace cuttle::ptx
