#include "resource.h"

#include "cuda_stream.h"

namespace cuttle {

bool areFinished(const Uses& uses) {
  return std::ranges::all_of(uses,
                             [](const Use& use) { return use.stream->hasEnded(use.sequence); });
}

void waitFor(const Uses& uses) {
  for (const Use& use : uses) use.stream->wait(use.sequence);
}

void addUse(Uses& uses, const Use& use) {
  const auto known = std::ranges::find(uses, use.stream, &Use::stream);
  if (known == uses.end()) {
    uses.push_back(use);
  } else {
    known->sequence = std::max(known->sequence, use.sequence);
  }
}

void Resource::noteUse(CudaStream& stream, Sequence sequence) const {
  const std::lock_guard lock(mutex_);
  addUse(uses_, {&stream, sequence});
}

Uses Resource::uses() const {
  const std::lock_guard lock(mutex_);
  return uses_;
}

std::vector<Milestone> unfinishedOf(const Uses& uses) {
  std::vector<Milestone> milestones;
  for (const Use& use : uses) {
    if (use.stream->hasEnded(use.sequence)) continue;
    milestones.push_back(
        {std::shared_ptr<Stream>(std::shared_ptr<void>(), use.stream), use.sequence});
  }
  return milestones;
}

}  // namespace cuttle
