#include "loaded_code.h"

#include <compiler/client/ptx_text.h>
#include <cuttle/disk_cache.h>

#include "assembler.h"
#include "context.h"
#include "task_pool.h"

namespace cuttle {
namespace {

// Every resident thread gets this much, so it is asked for only by code that needs it.
constexpr std::size_t kRecursionStackBytes = 8192;

}  // namespace

LoadedCode::LoadedCode(Context& context, const Module& module, const KernelInfo& info,
                       const Specialization& wanted, Need need)
    : key(machineCodeKey(context, kernelCodeKey(module, info.name, context.target(), wanted))),
      isForeign(isPtxText(module.bitcode)),
      context_(context) {
  specialization = wanted;
  const CurrentContext current(context.handle());
  const std::string image = fetchImage(module, info);
  const auto load = [&] {
    const TaskPool::Uninterrupted loading;
    module_ = loadModule(context, image, Waiting::Allowed);
    try {
      prepareFunction(info);
    } catch (...) {
      cuda().cuModuleUnload(module_);
      throw;
    }
  };
  need == Need::Now ? load() : context.idleGate().runWhenIdle(load);
}

LoadedCode::~LoadedCode() {
  context_.releaseAfter(uses(),
                        [&streams = context_.streams(), entry = function, module = module_] {
                          streams.forget(entry);
                          cuda().cuModuleUnload(module);
                        });
}

std::string LoadedCode::fetchImage(const Module& module, const KernelInfo& info) {
  const auto find = [&]() -> std::optional<std::string> {
    auto cached = readCache(key);
    if (!cached || cached->size() != 3) return std::nullopt;
    code = parseKernelCode((*cached)[0]);
    log = std::move((*cached)[1]);
    return std::move((*cached)[2]);
  };
  return findOrMake(key, find, [&] {
    code = generateKernel(module, info.name, context_.target(), specialization);
    MachineCode machine = assemble(context_, std::exchange(code.ptx, {}), module.options);
    log = std::move(machine.log);
    const std::string facts = serialize(code);
    writeCache(key, std::array<std::string_view, 3>{facts, log, machine.image});
    return std::move(machine.image);
  });
}

void LoadedCode::prepareFunction(const KernelInfo& info) {
  context_.allocateOrThrow(
      0, [&] { return cuda().cuModuleGetFunction(&function, module_, code.entry.c_str()); });
  const auto read = [this](CUfunction_attribute attribute) {
    int value = 0;
    check(cuda().cuFuncGetAttribute(&value, attribute, function));
    return static_cast<std::uint32_t>(value);
  };
  maxBlockThreads = read(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  registers = read(CU_FUNC_ATTRIBUTE_NUM_REGS);
  staticSharedBytes = read(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  privateBytes = read(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);

  if (code.dynamicLocalBytes > 0 ||
      std::ranges::contains(info.arguments, ArgumentKind::Local, &ArgumentInfo::kind)) {
    check(cuda().cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                    context_.attributes().localMemoryBytes - staticSharedBytes));
  }
  stackBytes = privateBytes + (code.isRecursive ? kRecursionStackBytes : 0);
}

}  // namespace cuttle
