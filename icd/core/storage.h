#pragma once

#include <optional>

#include "core/context.h"
#include "core/range_holders.h"

namespace cuttle::icd {

enum class Access : std::uint8_t {
  Read,
  Write,      // It may read the bytes, or leave some as they were.
  Overwrite,  // It gives each byte a new value, and needs none of the old.
};

// The bytes from the first of a box that is not empty to behind its last.
std::size_t spanOf(const auto& region, const Size3& extent) {
  return (extent[2] - 1) * region.slicePitch + (extent[1] - 1) * region.rowPitch + extent[0];
}

// Says that a storage's memory on one device belongs to another API.
class Loan {
 public:
  explicit Loan(Device& home) : home_(home) {}
  virtual ~Loan() = default;

  [[nodiscard]] Device& home() const { return home_; }
  // True if the memory is there only from an acquire to a release, each time at another address.
  [[nodiscard]] virtual bool comesAndGoes() const { return false; }
  virtual void acquireIfReleased() {}

 private:
  Device& home_;
};

// The contents of a buffer or image, with a replica on each device that has used it. Sub-buffers,
// and images over a buffer, share the buffer's.
class Storage {
 public:
  virtual ~Storage() = default;

  // False in the common case: one device, which has the bytes.
  [[nodiscard]] bool needsFetch() const { return needsFetch_.load(std::memory_order_acquire); }
  // Lets the stream's next command use the range. The caller holds Context::residencyMutex.
  void fetch(Device& device, const std::shared_ptr<Stream>& stream, ByteRange range, Access access);
  // Follows a fetch to overwrite, once the command is in its stream: if it is refused, the old
  // bytes are still the ones that count. The caller still holds the mutex.
  void noteOverwritten(const Device& device, ByteRange range) {
    if (replicas_) replicas_->holders.setOnlyHolder(device.index(), range);
  }
  // Uploads now what CL_MEM_COPY_HOST_PTR left on the host. The caller holds the same mutex.
  void uploadHostCopy(Device& device) {
    if (hostCopy_) uploadFirstContents(device);
  }

  // Null if the memory is Cuttle's own.
  [[nodiscard]] Loan* loan() const { return loan_.get(); }

  // The unfinished commands that use the device's replica; none if it has no replica.
  [[nodiscard]] virtual std::vector<Milestone> users(const Device& device) = 0;

 protected:
  // Storage that cannot be split, like an image's, may have any size and ignore the ranges.
  Storage(const Context& context, std::size_t size);

  // The first contents, if the flags say that the host has them. CL_MEM_COPY_HOST_PTR takes them at
  // once, and CL_MEM_USE_HOST_PTR at first use, because programs written for NVIDIA's driver fill
  // them late.
  void takeHostData(const Context& context, cl_mem_flags flags, const HostRegion& data,
                    const Size3& extent);
  // The first contents are in the loan's memory.
  void borrow(std::shared_ptr<Loan> loan);
  // Every device reaches the same bytes.
  void neverFetch() { needsFetch_ = false; }

  // The copy of all the host's data to a device, and of a range between two devices.
  virtual Copy upload(const HostRegion& from, Device& to) = 0;
  virtual Copy transfer(Device& from, Device& to, ByteRange range) = 0;

 private:
  struct Replicas {
    RangeHolders holders;
    std::map<std::size_t, Milestone> arrivals;  // The last transfer to each device.
  };

  void uploadFirstContents(Device& device);

  std::size_t size_;
  std::atomic<bool> needsFetch_;
  std::optional<HostRegion> firstContents_;  // Until they are on a device.
  std::unique_ptr<std::byte[]> hostCopy_;  // What they point to, unless that is the application's.
  std::shared_ptr<Loan> loan_;
  std::optional<Replicas> replicas_;  // In a context of several devices.
};

}  // namespace cuttle::icd
