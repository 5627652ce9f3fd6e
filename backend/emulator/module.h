#pragma once

#include <ptx/module.h>

#include "memory.h"

namespace cuttle::emulator {

struct Function {
  static constexpr std::string_view kKind = "function";
  std::shared_ptr<const ptx::Module> code;
  const ptx::Entry* entry = nullptr;
  const Device* device = nullptr;
  std::uint32_t registers = 0;
  std::uint32_t maxThreads = 0;
  std::uint32_t maxDynamicSharedBytes = 0;
  bool awaitsEarlierGrid = false;  // Its module has a griddepcontrol.wait.
  int carveout = -1;
  bool isLoaded = true;
};

}  // namespace cuttle::emulator
