#pragma once

// Runs one grid of a kernel on the host.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "ptx/image.h"
#include "ptx/module.h"

namespace cuttle::ptx {

// Device addresses are host addresses.
struct AddressRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  bool writable = true;
};

// What a kernel can reach. Several threads ask at once, and keep the answers until the grid ends.
class Resources {
 public:
  virtual ~Resources() = default;
  [[nodiscard]] virtual std::optional<AddressRange> rangeAt(std::uint64_t address) const = 0;
  [[nodiscard]] virtual std::optional<Texture> texture(std::uint64_t handle) const = 0;
  [[nodiscard]] virtual std::optional<Image> surface(std::uint64_t handle) const = 0;
};

struct Launch {
  Extent grid{1, 1, 1};
  Extent block{1, 1, 1};
  std::span<const std::byte> parameters;  // At least Entry::parameterBytes.
  std::uint32_t dynamicSharedBytes = 0;
  // A thread's room for recursion and alloca, beyond the frames that are known at load.
  std::uint32_t stackBytes = 1024;
  std::uint32_t multiprocessors = 1;  // For %nsmid and %smid.
};

enum class FaultKind : std::uint8_t {
  IllegalAddress,
  MisalignedAddress,
  IllegalInstruction,  // A bad call target or branch index, or a barrier that can never complete.
  Trap,
  StackOverflow,
};

struct Fault {
  FaultKind kind = FaultKind::Trap;
  std::string message;  // Names the kernel, the line, the block and the thread.
};

// Returns when every block has ended, or with the first fault. The caller has checked the launch
// against the device's limits. Long grids use more threads; any thread may call this at any time.
[[nodiscard]] std::optional<Fault> run(const Entry& entry, const Launch& launch,
                                       const Resources& resources);

}  // namespace cuttle::ptx
