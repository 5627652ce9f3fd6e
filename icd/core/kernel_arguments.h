#pragma once

#include "core/work.h"

namespace cuttle::icd {

// The values that a kernel's next launch takes. As the specification says, they do not keep memory
// objects alive. Each setter checks its arguments, and changes nothing if it throws.
class KernelArguments {
 public:
  // Both must outlive it.
  KernelArguments(Context& context, const KernelInfo& kernel);

  void set(cl_uint index, std::size_t size, const void* value);
  void setSvmPointer(cl_uint index, const void* pointer);
  void setDeviceAddress(cl_uint index, std::uint64_t address);
  void setExecutionInfo(cl_kernel_exec_info key, const void* value, std::size_t bytes);

  // Throws CL_INVALID_ARG_INDEX.
  [[nodiscard]] const ArgumentInfo& describe(cl_uint index) const;
  [[nodiscard]] std::size_t localBytes() const { return localBytes_; }
  [[nodiscard]] std::vector<Ref<MemoryObject>> retainObjects() const;
  [[nodiscard]] bool areAllSet() const { return unsetCount_ == 0; }
  // Throws CL_INVALID_KERNEL_ARGS.
  void requireAllSet() const {
    if (!areAllSet()) throwUnset();
  }
  // Fills in the launch's arguments, and lists the memory objects among them.
  void bind(Device& device, Launch& launch, Work& work) const;

 private:
  struct Slot {
    bool isSet = false;
    std::uint32_t localBytes = 0;
    MemoryObject* object = nullptr;
    std::size_t offset = 0;  // Of a device address, in its buffer.
    MemorySpan svm;          // With a size of 1 and no memory, an address that is not known.
    std::weak_ptr<const void> lifetime;  // Of the object, or of the SVM.
  };

  [[noreturn]] void throwUnset() const;
  [[noreturn]] void fail(cl_int code, cl_uint index, std::string_view problem) const;
  void requireSize(cl_uint index, std::size_t size, std::size_t expected) const;
  void requirePointer(cl_uint index, cl_int code) const;
  void setBuffer(cl_uint index, cl_mem handle);
  void setImage(cl_uint index, cl_mem handle);
  void setLocal(cl_uint index, std::size_t size);
  void setIndirectBuffers(std::span<const std::uint64_t> addresses);
  Slot& store(cl_uint index, const void* value, std::size_t size);
  void storeAddress(cl_uint index, std::uint64_t address, Slot slot);

  Context* context_;
  const KernelInfo* kernel_;
  std::vector<std::byte> bytes_;
  std::vector<Slot> slots_;
  std::vector<Slot> indirect_;  // Buffers that the kernel reaches through stored addresses.
  std::size_t unsetCount_;
  std::size_t localBytes_ = 0;
};

}  // namespace cuttle::icd
