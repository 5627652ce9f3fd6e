#pragma once

#include "core/memory_object.h"

namespace cuttle::icd {

class BufferStorage : public Storage {
 public:
  BufferStorage(Context& context, std::size_t size, cl_mem_flags flags, void* hostPointer,
                MemoryKind kind);
  // Over memory that exists, and that every device of the context can reach.
  BufferStorage(Context& context, std::size_t size, std::shared_ptr<Memory> memory);
  // Over another API's memory on one device.
  BufferStorage(Context& context, std::size_t size, std::shared_ptr<Memory> memory,
                const std::shared_ptr<Loan>& loan);

  const std::shared_ptr<Memory>& on(Device& device) { return sole_ ? sole_ : replicaOn(device); }
  // Pinned memory for mapping a range, and the range's offset in it.
  std::pair<std::shared_ptr<Memory>, std::size_t> stagingFor(Device& device, ByteRange range);
  std::vector<Milestone> users(const Device& device) override;

 private:
  const std::shared_ptr<Memory>& replicaOn(Device& device);
  Copy upload(const HostRegion& from, Device& to) override;
  Copy transfer(Device& from, Device& to, ByteRange range) override;

  std::size_t size_;
  bool prefersWholeStaging_ = false;
  std::shared_ptr<Memory> sole_;  // Set if all devices use the same memory.
  std::mutex mutex_;
  std::map<std::size_t, std::shared_ptr<Memory>> replicas_;
  std::shared_ptr<Memory> wholeStaging_;
};

class Buffer : public MemoryObject {
 public:
  // Both check their arguments.
  static Ref<Buffer> create(Context& context, cl_mem_flags flags, std::size_t size,
                            void* hostPointer, std::vector<cl_mem_properties> properties,
                            MemoryKind kind = MemoryKind::Device);
  Ref<Buffer> createSubBuffer(cl_mem_flags flags, ByteRange range);
  // Over a range of another API's memory.
  static Ref<Buffer> borrow(Context& context, cl_mem_flags flags, std::shared_ptr<Memory> memory,
                            ByteRange range, const std::shared_ptr<Loan>& loan,
                            std::vector<cl_mem_properties> properties = {});

  Buffer(Context& context, MemoryDescription description, bool isSvm)
      : MemoryObject(context, std::move(description)), isSvm_(isSvm) {}
  ~Buffer() override;

  // The allocation that holds it on a device, and where it starts in that.
  const std::shared_ptr<Memory>& memoryOn(Device& device) { return bytes().on(device); }
  [[nodiscard]] std::size_t memoryOffset() const { return description().range.offset; }
  MemoryRegion regionOn(Device& device, std::size_t offset, std::size_t rowPitch = 0,
                        std::size_t slicePitch = 0) {
    return {memoryOn(device).get(), memoryOffset() + offset, rowPitch, slicePitch};
  }
  std::uint64_t addressOn(Device& device) { return memoryOn(device)->address() + memoryOffset(); }
  // Its address on each device of the context, which kernels may be given from then on.
  std::vector<std::uint64_t> publishAddresses();

  [[nodiscard]] bool usesSvm() const { return isSvm_; }
  // CL_MEM_OFFSET.
  [[nodiscard]] std::size_t offsetInParent() const;
  // Throws CL_INVALID_VALUE unless the range is inside the buffer.
  void requireRange(std::size_t offset, std::size_t bytes) const;

  // Chooses the host memory for a mapping; readInto gives the command that fills it.
  Mapping planMapping(Device& device, ByteRange range, cl_map_flags flags);
  Command readInto(const Mapping& mapping, Device& device);
  Command writeBack(const Mapping& mapping, Device& device) override;

 private:
  [[nodiscard]] BufferStorage& bytes() const { return static_cast<BufferStorage&>(storage()); }

  bool isSvm_;
  std::mutex addressMutex_;
  std::vector<std::uint64_t> publishedAddresses_;
};

// Throws CL_INVALID_BUFFER_SIZE.
void checkBufferSize(const Context& context, std::size_t size);

// Throws CL_INVALID_MEM_OBJECT unless the handle is a buffer.
Buffer& unwrapBuffer(cl_mem handle);

// Where a mapping's bytes are on the host. Naming its staging memory keeps that from being reused
// while the copy is in flight.
Region hostSideOf(const Mapping& mapping);

}  // namespace cuttle::icd
