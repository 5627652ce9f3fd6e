#include "core/buffer.h"

namespace cuttle::icd {

BufferStorage::BufferStorage(Context& context, std::size_t size, cl_mem_flags flags,
                             void* hostPointer, MemoryKind kind)
    : Storage(context, size),
      size_(size),
      prefersWholeStaging_((flags & CL_MEM_ALLOC_HOST_PTR) != 0) {
  Device& first = *context.devices().front();
  if (context.devices().size() == 1) sole_ = first.backend().allocate(size, kind);
  takeHostData(context, flags, {hostPointer}, {size, 1, 1});
}

BufferStorage::BufferStorage(Context& context, std::size_t size, std::shared_ptr<Memory> memory)
    : Storage(context, size), size_(size), sole_(std::move(memory)) {
  neverFetch();
}

BufferStorage::BufferStorage(Context& context, std::size_t size, std::shared_ptr<Memory> memory,
                             const std::shared_ptr<Loan>& loan)
    : Storage(context, size), size_(size) {
  (context.devices().size() == 1 ? sole_ : replicas_[loan->home().index()]) = std::move(memory);
  borrow(loan);
}

const std::shared_ptr<Memory>& BufferStorage::replicaOn(Device& device) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Memory>& replica = replicas_[device.index()];
  if (!replica) replica = device.backend().allocate(size_, MemoryKind::Device);
  return replica;
}

std::pair<std::shared_ptr<Memory>, std::size_t> BufferStorage::stagingFor(Device& device,
                                                                          ByteRange range) {
  // Pinning is slow, so a buffer keeps what it has pinned; but a look at a small part of a large
  // buffer does not pin it all.
  constexpr std::size_t kSmallBuffer = 1UZ << 20;
  const std::lock_guard lock(mutex_);
  if (!wholeStaging_ &&
      (prefersWholeStaging_ || size_ <= kSmallBuffer || range.size >= size_ / 4)) {
    wholeStaging_ = device.backend().allocate(size_, MemoryKind::Pinned);
  }
  if (wholeStaging_) return {wholeStaging_, range.offset};
  const std::size_t misalignment = range.offset % kBaseAlignmentBytes;
  return {device.backend().allocate(misalignment + range.size, MemoryKind::Pinned), misalignment};
}

std::vector<Milestone> BufferStorage::users(const Device& device) {
  if (sole_) return sole_->users();
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<Memory>& replica = replicas_[device.index()];
  return replica ? replica->users() : std::vector<Milestone>{};
}

Copy BufferStorage::upload(const HostRegion& from, Device& to) {
  return {from, MemoryRegion{on(to).get()}, {size_, 1, 1}};
}

Copy BufferStorage::transfer(Device& from, Device& to, ByteRange range) {
  return {MemoryRegion{on(from).get(), range.offset},
          MemoryRegion{on(to).get(), range.offset},
          {range.size, 1, 1}};
}

void checkBufferSize(const Context& context, std::size_t size) {
  if (size == 0 || size > context.maxAllocationBytes()) {
    throw Error(CL_INVALID_BUFFER_SIZE, "A buffer has 1 to {} bytes, not {}.",
                context.maxAllocationBytes(), size);
  }
}

Ref<Buffer> Buffer::create(Context& context, cl_mem_flags flags, std::size_t size,
                           void* hostPointer, std::vector<cl_mem_properties> properties,
                           MemoryKind kind) {
  checkMemoryFlags(flags);
  checkBufferSize(context, size);
  checkHostPointer(flags, hostPointer);

  MemoryDescription description{.flags = flags == 0 ? CL_MEM_READ_WRITE : flags,
                                .size = size,
                                .properties = std::move(properties),
                                .range = {0, size}};
  SvmAllocations::Location svm;
  if ((flags & CL_MEM_USE_HOST_PTR) != 0) {
    description.hostPointer = hostPointer;
    svm = context.svm.find(addressOf(hostPointer));
  }
  if (!svm) {
    description.storage = std::make_shared<BufferStorage>(context, size, flags, hostPointer, kind);
  } else if (size <= svm.allocationBytes - svm.offset) {
    description.storage = std::make_shared<BufferStorage>(context, size, svm.owner);
    description.range.offset = svm.offset;
  } else {
    throw Error(CL_INVALID_BUFFER_SIZE, "{} bytes at offset {} pass the SVM allocation's {}.", size,
                svm.offset, svm.allocationBytes);
  }
  return makeRef<Buffer>(context, std::move(description), static_cast<bool>(svm));
}

Ref<Buffer> Buffer::borrow(Context& context, cl_mem_flags flags, std::shared_ptr<Memory> memory,
                           ByteRange range, const std::shared_ptr<Loan>& loan,
                           std::vector<cl_mem_properties> properties) {
  auto storage = std::make_shared<BufferStorage>(context, range.end(), std::move(memory), loan);
  return makeRef<Buffer>(context,
                         MemoryDescription{.flags = flags == 0 ? CL_MEM_READ_WRITE : flags,
                                           .size = range.size,
                                           .properties = std::move(properties),
                                           .storage = std::move(storage),
                                           .range = range},
                         false);
}

Ref<Buffer> Buffer::createSubBuffer(cl_mem_flags flags, ByteRange range) {
  if (description().parent) {
    throw Error(CL_INVALID_MEM_OBJECT, "A sub-buffer cannot have sub-buffers of its own.");
  }
  flags = inheritFlags(flags, *this);
  if (range.size == 0) throw Error(CL_INVALID_BUFFER_SIZE, "The sub-buffer's size is 0.");
  requireRange(range.offset, range.size);
  if (range.offset % kBaseAlignmentBytes != 0) {
    throw Error(CL_MISALIGNED_SUB_BUFFER_OFFSET, "Origin {} is not a multiple of {} bytes.",
                range.offset, kBaseAlignmentBytes);
  }
  auto* host = static_cast<std::byte*>(description().hostPointer);
  return makeRef<Buffer>(
      context(),
      MemoryDescription{.flags = flags,
                        .size = range.size,
                        .hostPointer = host != nullptr ? host + range.offset : nullptr,
                        .parent = this,
                        .storage = description().storage,
                        .range = {memoryOffset() + range.offset, range.size}},
      isSvm_);
}

Buffer::~Buffer() {
  for (const std::uint64_t address : publishedAddresses_)
    context().addressedBuffers.remove(address);
}

std::vector<std::uint64_t> Buffer::publishAddresses() {
  if (const Ref<MemoryObject>& parent = description().parent) {
    std::vector<std::uint64_t> addresses = static_cast<Buffer&>(*parent).publishAddresses();
    for (std::uint64_t& address : addresses) address += offsetInParent();
    return addresses;
  }
  {
    // From now on a kernel can reach the bytes without naming the buffer.
    const std::lock_guard residency(context().residencyMutex);
    storage().uploadHostCopy(*context().devices().front());
  }
  const std::lock_guard lock(addressMutex_);
  for (Device* device : context().devices().subspan(publishedAddresses_.size())) {
    publishedAddresses_.push_back(addressOn(*device));
    // A kernel that follows a stored address is not ordered after the memory's earlier owner.
    for (const Milestone& user : storage().users(*device)) user.stream->wait(user.sequence);
    context().addressedBuffers.add(publishedAddresses_.back(), size(), this);
  }
  return publishedAddresses_;
}

std::size_t Buffer::offsetInParent() const {
  const Ref<MemoryObject>& parent = description().parent;
  return parent ? memoryOffset() - parent->description().range.offset : 0;
}

void Buffer::requireRange(std::size_t offset, std::size_t bytes) const {
  if (offset > size() || bytes > size() - offset) {
    throw Error(CL_INVALID_VALUE, "{} bytes at offset {} pass the end of a buffer of {} bytes.",
                bytes, offset, size());
  }
}

Mapping Buffer::planMapping(Device& device, ByteRange range, cl_map_flags flags) {
  Mapping mapping{.isWritten = flags != CL_MAP_READ,
                  .origin = {range.offset, 0, 0},
                  .extent = {range.size, 1, 1}};
  if (description().hostPointer != nullptr) {
    mapping.pointer = static_cast<std::byte*>(description().hostPointer) + range.offset;
  } else {
    auto [staging, offset] =
        bytes().stagingFor(device, {memoryOffset() + range.offset, range.size});
    mapping.pointer = reinterpret_cast<void*>(staging->address() + offset);
    mapping.staging = std::move(staging);
  }
  return mapping;
}

Command Buffer::readInto(const Mapping& mapping, Device& device) {
  if (isSvm_) return Marker{};
  return Copy{regionOn(device, mapping.origin[0]), hostSideOf(mapping), mapping.extent};
}

Command Buffer::writeBack(const Mapping& mapping, Device& device) {
  if (isSvm_) return Marker{};
  return Copy{hostSideOf(mapping), regionOn(device, mapping.origin[0]), mapping.extent};
}

Buffer& unwrapBuffer(cl_mem handle) {
  auto& object = unwrap<MemoryObject>(handle);
  if (!object.isBuffer())
    throw Error(CL_INVALID_MEM_OBJECT, "The object is an image, not a buffer.");
  return static_cast<Buffer&>(object);
}

Region hostSideOf(const Mapping& mapping) {
  if (!mapping.staging) return HostRegion{mapping.pointer, mapping.rowPitch, mapping.slicePitch};
  return MemoryRegion{mapping.staging.get(),
                      addressOf(mapping.pointer) - mapping.staging->address(), mapping.rowPitch,
                      mapping.slicePitch};
}

}  // namespace cuttle::icd
