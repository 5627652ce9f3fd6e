#pragma once

// Takes a kernel from source to PTX without a device.

#include <cuttle/kernel_code.h>
#include <gmock/gmock.h>

#include <string>

namespace cuttle::test {

inline constexpr Target kHopper{
    .architecture = 90, .driverVersion = 13000, .localMemoryBytes = 227 * 1024};

// Throws with the build log.
std::shared_ptr<const Module> buildModule(const std::string& source, const std::string& options,
                                          const Target& target);

// A kernel's code, for sm_90 unless told otherwise.
struct Generated : KernelCode {
  explicit Generated(const std::string& source, const Specialization& specialization = {},
                     const std::string& options = "", const Target& target = kHopper);

  // How often the PTX has this text.
  [[nodiscard]] int count(const std::string& text) const;
  // How often before the first `mark`.
  [[nodiscard]] int countBefore(const std::string& text, const std::string& mark) const;
};

// What the tuner would know of a launch on separate, aligned buffers.
class KnownLaunch {
 public:
  explicit KnownLaunch(const Shape& global);

  KnownLaunch& value(std::size_t argument, std::int32_t number);
  KnownLaunch& alignment(std::uint32_t bytes);
  KnownLaunch& overlapping();
  KnownLaunch& largeBuffers();
  KnownLaunch& local(const Shape& size);
  KnownLaunch& reshaped(const Shape& block, const Shape& items);
  KnownLaunch& coarsened(const Shape& block, const Shape& items, std::uint32_t groups = 1);
  KnownLaunch& depth(std::uint32_t turns);

  operator Specialization() const { return known_; }

 private:
  Specialization known_;
};

}  // namespace cuttle::test
