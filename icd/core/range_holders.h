#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

namespace cuttle::icd {

struct ByteRange {
  std::size_t offset = 0;
  std::size_t size = 0;

  [[nodiscard]] std::size_t end() const { return offset + size; }
};

// Which devices hold the current value of each byte. At first all do, since no byte has a value.
class RangeHolders {
 public:
  struct Gap {
    ByteRange range;
    std::size_t holder = 0;
  };

  // The parts of the range that the device lacks, each with a device that has it.
  std::vector<Gap> missingFrom(std::size_t device, ByteRange range);
  void addHolder(std::size_t device, ByteRange range);
  void setOnlyHolder(std::size_t device, ByteRange range);

 private:
  using Runs = std::map<std::size_t, std::uint64_t>;

  Runs::iterator splitAt(std::size_t offset);
  void change(ByteRange range, std::uint64_t keep, std::uint64_t add);

  Runs runs_{{0, ~std::uint64_t{0}}};  // From where each run starts to its mask of devices.
};

}  // namespace cuttle::icd
