#include "core/kernel_arguments.h"

#include <algorithm>
#include <cstring>

#include "core/buffer.h"
#include "core/image.h"
#include "core/sampler.h"

namespace cuttle::icd {
namespace {

template <typename Handle>
Handle handleAt(const void* value) {
  Handle handle = nullptr;
  if (value != nullptr) std::memcpy(&handle, value, sizeof handle);
  return handle;
}

std::vector<std::uint64_t> addressList(const void* value, size_t bytes) {
  if ((value == nullptr && bytes != 0) || bytes % sizeof(std::uint64_t) != 0) {
    throw Error(CL_INVALID_VALUE, "{} bytes at {} are not a list of pointers.", bytes, value);
  }
  const auto* first = static_cast<const std::uint64_t*>(value);
  return {first, first + bytes / sizeof(std::uint64_t)};
}

}  // namespace

KernelArguments::KernelArguments(Context& context, const KernelInfo& kernel)
    : context_(&context),
      kernel_(&kernel),
      bytes_(kernel.argumentBytes),
      slots_(kernel.arguments.size()),
      unsetCount_(slots_.size()) {}

const ArgumentInfo& KernelArguments::describe(cl_uint index) const {
  if (index >= slots_.size()) {
    throw Error(CL_INVALID_ARG_INDEX, "Kernel {} has {} arguments, so none has index {}.",
                kernel_->name, slots_.size(), index);
  }
  return kernel_->arguments[index];
}

void KernelArguments::fail(cl_int code, cl_uint index, std::string_view problem) const {
  const ArgumentInfo& argument = kernel_->arguments[index];
  throw Error(code, "Argument {} ({} {}) of kernel {} {}.", index, argument.typeName, argument.name,
              kernel_->name, problem);
}

void KernelArguments::throwUnset() const {
  fail(CL_INVALID_KERNEL_ARGS, std::ranges::find(slots_, false, &Slot::isSet) - slots_.begin(),
       "is not set");
}

void KernelArguments::requireSize(cl_uint index, std::size_t size, std::size_t expected) const {
  if (size == expected) return;
  fail(CL_INVALID_ARG_SIZE, index, std::format("takes {} bytes, not {}", expected, size));
}

void KernelArguments::requirePointer(cl_uint index, cl_int code) const {
  const ArgumentKind kind = describe(index).kind;
  if (kind != ArgumentKind::Global && kind != ArgumentKind::Constant) {
    fail(code, index, "is not a pointer to global or constant memory");
  }
}

KernelArguments::Slot& KernelArguments::store(cl_uint index, const void* value, std::size_t size) {
  std::copy_n(static_cast<const std::byte*>(value), size,
              bytes_.data() + kernel_->arguments[index].offset);
  Slot& slot = slots_[index];
  if (!std::exchange(slot.isSet, true)) --unsetCount_;
  return slot;
}

void KernelArguments::storeAddress(cl_uint index, std::uint64_t address, Slot slot) {
  slot.isSet = true;
  store(index, &address, sizeof address) = std::move(slot);
}

void KernelArguments::set(cl_uint index, std::size_t size, const void* value) {
  const ArgumentInfo& argument = describe(index);
  switch (argument.kind) {
    case ArgumentKind::Value:
      requireSize(index, size, argument.size);
      if (value == nullptr) fail(CL_INVALID_ARG_VALUE, index, "needs a value, not null");
      store(index, value, size);
      break;
    case ArgumentKind::Global:
    case ArgumentKind::Constant:
      requireSize(index, size, sizeof(cl_mem));
      setBuffer(index, handleAt<cl_mem>(value));
      break;
    case ArgumentKind::Local:
      if (value != nullptr)
        fail(CL_INVALID_ARG_VALUE, index, "is local, so its value must be null");
      setLocal(index, size);
      break;
    case ArgumentKind::Image:
      requireSize(index, size, sizeof(cl_mem));
      setImage(index, handleAt<cl_mem>(value));
      break;
    case ArgumentKind::Sampler: {
      requireSize(index, size, sizeof(cl_sampler));
      const auto& sampler = unwrap<Sampler>(handleAt<cl_sampler>(value));
      requireSameContext(*context_, sampler);
      const SamplerBits bits = sampler.bits();
      store(index, &bits, sizeof bits);
    }
  }
}

void KernelArguments::setBuffer(cl_uint index, cl_mem handle) {
  if (handle == nullptr) {
    storeAddress(index, 0, {});
    return;
  }
  Buffer& buffer = unwrapBuffer(handle);
  const Slot& slot = slots_[index];
  if (slot.object == &buffer && slot.offset == 0 && !slot.lifetime.expired()) return;
  requireSameContext(*context_, buffer);
  const ArgumentInfo& argument = kernel_->arguments[index];
  if (buffer.isImmutable() && argument.kind == ArgumentKind::Global &&
      (argument.qualifiers & CL_KERNEL_ARG_TYPE_CONST) == 0) {
    fail(CL_INVALID_ARG_VALUE, index, "is not const, and the buffer is immutable");
  }
  storeAddress(index, 0, {.object = &buffer, .lifetime = buffer.lifetime()});
}

void KernelArguments::setImage(cl_uint index, cl_mem handle) {
  Image& image = unwrapImage(handle);
  requireSameContext(*context_, image);
  image.requireUsableAs(kernel_->arguments[index]);
  const ImageFormatBits bits = image.formatBits();
  store(index, &bits, sizeof bits) = {
      .isSet = true, .object = &image, .lifetime = image.lifetime()};
}

void KernelArguments::setLocal(cl_uint index, std::size_t size) {
  if (size == 0) fail(CL_INVALID_ARG_SIZE, index, "is local, so its size cannot be 0");
  const std::uint32_t bytes = std::min<std::size_t>(size, UINT32_MAX);  // The launch refuses it.
  localBytes_ -= std::exchange(store(index, &bytes, sizeof bytes).localBytes, bytes);
  localBytes_ += bytes;
}

void KernelArguments::setSvmPointer(cl_uint index, const void* pointer) {
  context_->requireSvm();
  requirePointer(index, CL_INVALID_ARG_VALUE);
  Slot slot;
  if (const auto svm = context_->svm.find(addressOf(pointer))) {
    slot = {.svm = {svm.owner.get(), 0, svm.allocationBytes}, .lifetime = svm.owner};
  } else if (pointer != nullptr) {
    slot.svm.size = 1;
  }
  storeAddress(index, addressOf(pointer), std::move(slot));
}

void KernelArguments::setDeviceAddress(cl_uint index, std::uint64_t address) {
  requirePointer(index, CL_INVALID_ARG_INDEX);
  if (const auto found = context_->addressedBuffers.find(address)) {
    storeAddress(
        index, address,
        {.object = found.owner, .offset = found.offset, .lifetime = found.owner->lifetime()});
  } else {
    setSvmPointer(index, reinterpret_cast<const void*>(address));
  }
}

void KernelArguments::setIndirectBuffers(std::span<const std::uint64_t> addresses) {
  indirect_.clear();
  for (const std::uint64_t address : addresses) {
    if (const auto found = context_->addressedBuffers.find(address)) {
      indirect_.push_back({.object = found.owner, .lifetime = found.owner->lifetime()});
    }
  }
}

void KernelArguments::setExecutionInfo(cl_kernel_exec_info key, const void* value, size_t bytes) {
  switch (key) {
    case CL_KERNEL_EXEC_INFO_SVM_PTRS:
      // Every kernel reaches all SVM, so the list is only checked.
      context_->requireSvm();
      addressList(value, bytes);
      break;
    case CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT: setIndirectBuffers(addressList(value, bytes)); break;
    case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
      if (value == nullptr || bytes != sizeof(cl_bool)) {
        throw Error(CL_INVALID_VALUE, "{} bytes at {} are not a cl_bool.", bytes, value);
      }
      if (*static_cast<const cl_bool*>(value) != CL_FALSE) {
        throw Error(CL_INVALID_OPERATION, "Cuttle has no fine-grained system SVM.");
      }
      break;
    default: throw Error(CL_INVALID_VALUE, "{:#x} is not a kind of execution info.", key);
  }
}

std::vector<Ref<MemoryObject>> KernelArguments::retainObjects() const {
  std::vector<Ref<MemoryObject>> objects;
  for (const Slot& slot : slots_) {
    if (slot.object != nullptr && !slot.lifetime.expired()) objects.emplace_back(slot.object);
  }
  return objects;
}

void KernelArguments::bind(Device& device, Launch& launch, Work& work) const {
  launch.arguments.assign(bytes_.data(), bytes_.data() + bytes_.size());
  for (std::uint32_t index = 0; index < slots_.size(); ++index) {
    const Slot& slot = slots_[index];
    if (slot.object == nullptr) {
      if (slot.svm.size == 0) continue;
      launch.buffers.push_back({index, slot.lifetime.expired() ? MemorySpan{} : slot.svm});
      continue;
    }
    if (slot.lifetime.expired()) fail(CL_INVALID_MEM_OBJECT, index, "has been released");
    work.uses.push_back({slot.object, Access::Write, index, kernel_->arguments[index].offset});
    if (slot.object->isBuffer()) {
      auto& buffer = static_cast<Buffer&>(*slot.object);
      const MemorySpan span{buffer.memoryOn(device).get(), buffer.memoryOffset(), buffer.size()};
      const std::uint64_t address = span.memory->address() + span.offset + slot.offset;
      std::memcpy(&launch.arguments[kernel_->arguments[index].offset], &address, sizeof address);
      launch.buffers.push_back({index, span});
    } else {
      auto& image = static_cast<Image&>(*slot.object);
      launch.images.push_back({index, image.imageOn(device)});
      const MemorySpan span = image.imageBuffer(device);
      if (span.memory != nullptr) launch.buffers.push_back({index, span});
    }
  }
  for (const Slot& slot : indirect_) {
    if (!slot.lifetime.expired()) work.uses.push_back({slot.object, Access::Write, Use::kIndirect});
  }
}

}  // namespace cuttle::icd
