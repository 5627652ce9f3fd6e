#pragma once

#include <array>
#include <cstdint>
#include <set>

#include "api.h"

namespace cuttle::emulator {

inline constexpr std::uint32_t kMultiprocessors = 4;
inline constexpr std::uint32_t kWarpThreads = 32;
inline constexpr std::uint32_t kMaxBlockThreads = 1024;
inline constexpr std::array<std::uint32_t, 3> kMaxBlock{1024, 1024, 64};
inline constexpr std::array<std::uint32_t, 3> kMaxGrid{0x7FFFFFFF, 65535, 65535};
inline constexpr std::uint32_t kBlockRegisters = 65536;
inline constexpr std::uint32_t kDefaultSharedBytes = 48 << 10;
inline constexpr std::uint32_t kMaxThreadLocalBytes = 512 << 10;
inline constexpr std::size_t kMaxPitch = 0x7FFFFFFF;

// A device and its primary context, the only kind that Cuttle uses.
struct Device {
  int retains = 0;
  std::size_t usedBytes = 0;
  std::size_t stackBytes = 1024;
  std::set<const Device*> peers;  // Whose memory its kernels may access.
};

Device& currentDevice();
int ordinalOf(const Device& device);
// Objects belong to the context that made them.
void requireCurrent(const Device* owner);

// Refuses stacks that would not fit beside its allocations, with one for each resident thread.
void requireRoomForStacks(const Device& device, std::size_t threadBytes);

// All devices are alike.
int deviceAttribute(CUdevice_attribute attribute);

}  // namespace cuttle::emulator
