#include "stream_set.h"

#include "context.h"
#include "cuda_stream.h"
#include "task_pool.h"

namespace cuttle {
namespace {

// Timestamps that are seen as soon as they are taken bring the GPU's clock close to the host's.
void setClock(Stream& stream) {
  for (int round = 0; round < 3; ++round) {
    stream.wait(stream.submit(Marker{}, {true, true, std::make_shared<Timing>()}));
  }
}

}  // namespace

std::shared_ptr<Stream> StreamSet::take(const StreamOptions& options) {
  CudaStream* stream = reuse(options.priority);
  if (stream == nullptr) {
    const CurrentContext current(context_.handle());
    stream = new CudaStream(context_, options.priority);
    buildThreads().post([stream] { stream->rehearse(); });
    const std::lock_guard lock(mutex_);
    all_.push_back(stream);
  }
  stream->allowOverlap(!options.profiling);
  std::shared_ptr<Stream> owner(stream, [this](CudaStream* released) {
    const std::lock_guard lock(mutex_);
    unowned_.push_back(released);
  });
  if (options.profiling && !clockIsSet_.exchange(true)) setClock(*stream);
  return owner;
}

CudaStream* StreamSet::reuse(int priority) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(unowned_, [&](CudaStream* stream) {
    return stream->priority() == priority && stream->isIdle() && !stream->hasFailed();
  });
  if (found == unowned_.end()) return nullptr;
  CudaStream* stream = *found;
  unowned_.erase(found);
  return stream;
}

std::vector<CudaStream*> StreamSet::all() {
  const std::lock_guard lock(mutex_);
  return all_;
}

bool StreamSet::areIdle() { return std::ranges::all_of(all(), &CudaStream::isIdle); }

Suspects StreamSet::kernelsInFlight() {
  Suspects suspects;
  for (CudaStream* stream : all()) stream->addSuspects(suspects);
  return suspects;
}

void StreamSet::forget(CUfunction function) {
  for (CudaStream* stream : all()) stream->forget(function);
}

}  // namespace cuttle
