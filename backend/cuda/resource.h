#pragma once

#include <cuttle/stream.h>

#include <mutex>
#include <vector>

namespace cuttle {

class CudaStream;

// Streams are recycled and never destroyed, so this needs no ownership.
struct Use {
  CudaStream* stream = nullptr;
  Sequence sequence = 0;
};

using Uses = SmallVector<Use, 2>;

bool areFinished(const Uses& uses);
std::vector<Milestone> unfinishedOf(const Uses& uses);
void waitFor(const Uses& uses);
// Keeps one use a stream: its last.
void addUse(Uses& uses, const Use& use);

// Something that commands use on the device, and that must not be freed or reused under them.
class Resource {
 public:
  void noteUse(CudaStream& stream, Sequence sequence) const;
  // The last use by each stream, finished or not.
  [[nodiscard]] Uses uses() const;

 private:
  mutable std::mutex mutex_;
  mutable Uses uses_;
};

}  // namespace cuttle
