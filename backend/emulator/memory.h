#pragma once

#include <cstddef>
#include <memory>

#include "device.h"

namespace cuttle::emulator {

enum class AllocationKind : std::uint8_t { Device, Pinned, Managed };

// Queued work shares ownership of what it uses, so that no mistake can corrupt the host.
struct Allocation {
  AllocationKind kind = AllocationKind::Device;
  Device* device = nullptr;
  std::byte* data = nullptr;
  std::size_t bytes = 0;
  std::shared_ptr<void> storage;

  [[nodiscard]] std::uint64_t address() const { return reinterpret_cast<std::uint64_t>(data); }
};

// Counts against the current device's memory until `uncharge`. Kernels cannot reach it yet.
std::shared_ptr<Allocation> allocate(std::size_t bytes, AllocationKind kind);
void uncharge(const Allocation& allocation);

// Makes an allocation reachable by its address, or no longer.
void publish(const std::shared_ptr<Allocation>& allocation);
void withdraw(const Allocation& allocation);

// Null for ordinary host memory.
std::shared_ptr<Allocation> allocationAt(std::uint64_t address);
// Refuses a range that does not lie within one allocation.
std::shared_ptr<Allocation> allocationHolding(std::uint64_t address, std::size_t bytes);

}  // namespace cuttle::emulator
