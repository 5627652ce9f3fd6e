#pragma once

#include "core/memory_object.h"

namespace cuttle::icd {

struct Use {
  MemoryObject* object = nullptr;
  // Read or Write. Of a copy, the one marks its source and the other its target.
  Access access = Access::Write;
  // For a launch, the argument: its code may prove that it only reads.
  std::uint32_t argument = 0;
  // Where a buffer's address is in the launch's arguments.
  std::uint32_t addressOffset = 0;

  // A kernel reaches it through a stored pointer, so the stream does not know that it is in use.
  static constexpr std::uint32_t kIndirect = ~std::uint32_t{0};
  // The command acquires it from its owner, or releases it.
  static constexpr std::uint32_t kHandOver = kIndirect - 1;
};

// A checked command for one device, with the objects that it borrows.
struct Work {
  Command command;
  SmallVector<Use, 8> uses;
  std::shared_ptr<const void> keepAlive;  // Whatever else the command points to.
  // Of a launch. Borrowed, since counting a reference would slow every launch.
  const std::shared_ptr<cuttle::Kernel>* kernel = nullptr;
};

// Work that owns what it borrows, so that it can run later.
class StoredWork {
 public:
  explicit StoredWork(const Work& work) : work_(work) {
    for (const Use& use : work.uses) objects_.emplace_back(use.object);
    if (work.kernel == nullptr) return;
    work_.keepAlive = *work.kernel;
    work_.kernel = nullptr;
  }

  [[nodiscard]] const Work& get() const { return work_; }

 private:
  Work work_;
  SmallVector<Ref<MemoryObject>, 4> objects_;
};

}  // namespace cuttle::icd
