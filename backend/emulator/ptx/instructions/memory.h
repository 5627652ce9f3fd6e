#pragma once

// An access is one step that checks the lanes' addresses and leaves host pointers in the warp, and
// one step for each element.

#include "instructions/families.h"
#include "run/warp.h"

namespace cuttle::ptx {

enum class Access : U8 { Read, Write };

// The generic address of a space's address 0.
inline U64 windowOf(Space space, const Program& program) {
  switch (space) {
    case Space::Constant: return program.variablesAddress();
    case Space::Shared: return kSharedWindow;
    case Space::Local: return kLocalWindow;
    case Space::Parameter: return kParameterWindow;
    default: return 0;
  }
}

void locate(Instruction& in, const Operand& address, Space space, U32 bytes, Access access);
void loadLocated(Instruction& in, std::span<const Operand> targets, Type type);
void storeLocated(Instruction& in, std::span<const Operand> sources, Type type,
                  bool strong = false);

// Takes the modifiers for ordering, scope and caching. Returns whether the access is a strong one,
// through which threads may communicate.
bool takeOrdering(Instruction& in);

void runFence(Warp& warp, const Step& step);

}  // namespace cuttle::ptx
