#pragma once

// A module as the interpreter runs it. Each PTX instruction has become one or more steps.

#include <array>
#include <boost/align/aligned_allocator.hpp>
#include <boost/container/flat_map.hpp>
#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "ptx/module.h"
#include "types.h"

namespace cuttle::ptx {

// Where a row lies. An even slot is an offset into the frame's registers (while a function is being
// built, twice a register's number); an odd one is one more than an offset into the constants.
using Slot = U32;
inline constexpr Slot kZeroSlot = 1;

constexpr bool isConstant(Slot slot) { return (slot & 1) != 0; }

class Warp;
struct Step;
using Handler = void (*)(Warp&, const Step&);

struct Step {
  Handler run = nullptr;
  Slot result = kZeroSlot;
  std::array<Slot, 4> inputs{kZeroSlot, kZeroSlot, kZeroSlot, kZeroSlot};
  U32 line = 0;
  U64 immediate = 0;
};

// Parameters and results lie in the local memory of both the caller and the callee.
struct Signature {
  std::vector<Parameter> parameters;
  std::vector<Parameter> results;

  [[nodiscard]] bool matches(const Signature& other) const;
};

struct SharedVariable {
  U32 bytes = 0;
  U32 alignment = 1;
  bool dynamic = false;
};

struct Function {
  std::string name;
  bool isKernel = false;
  bool defined = false;
  bool addressTaken = false;
  Signature signature;

  std::vector<Step> code;
  std::vector<U32> branchTables;
  std::vector<Signature> calls;
  U32 registerBytes = 0;
  U32 localBytes = 0;
  U32 localAlignment = 16;

  std::vector<U32> callees;
  std::vector<U32> sharedVariables;
  bool callsIndirectly = false;
  bool allocates = false;

  // Only for kernels.
  boost::container::flat_map<U32, U32> sharedOffsets;
  U32 dynamicSharedOffset = 0;
  bool needsStack = false;
};

inline constexpr U32 kMaxAlignment = 4096;
inline constexpr U32 kMaxLocalBytes = 512 << 10;

template <std::size_t Alignment>
using AlignedBytes =
    std::vector<std::byte, boost::alignment::aligned_allocator<std::byte, Alignment>>;

struct VariableExtent {
  U64 offset = 0;
  U64 bytes = 0;
};

struct Program {
  int version = 0;
  int architecture = 0;
  std::deque<Function> functions;
  std::vector<Entry> entries;
  std::vector<SharedVariable> sharedVariables;
  AlignedBytes<64> constants = AlignedBytes<64>(rowBytes(Row::Wide));
  mutable AlignedBytes<kMaxAlignment> variables;
  std::unordered_map<std::string, VariableExtent> variableExtents;

  [[nodiscard]] U64 variablesAddress() const { return reinterpret_cast<U64>(variables.data()); }

  // From sm_90 on, the system keeps the start of shared memory.
  [[nodiscard]] U32 sharedStart() const { return architecture >= 90 ? 1024 : 0; }
};

// A generic address is a host address, or an address of another space within a window that no host
// address reaches. A .const address is an offset among the module's variables.
inline constexpr U64 kWindowBytes = U64{1} << 32;
inline constexpr U64 kSharedWindow = U64{0x7d} << 56;
inline constexpr U64 kLocalWindow = kSharedWindow + kWindowBytes;
inline constexpr U64 kParameterWindow = kLocalWindow + kWindowBytes;
inline constexpr U64 kFunctionWindow = kParameterWindow + kWindowBytes;
inline constexpr U32 kLocalStart = kMaxAlignment;  // No variable is at the null address.

}  // namespace cuttle::ptx
