// Streams and events.

#include "stream.h"

#include <atomic>
#include <chrono>

#include "memory.h"

namespace cuttle::emulator {
namespace {

struct Event {
  static constexpr std::string_view kKind = "event";
  using Clock = std::chrono::steady_clock;

  const Device* device = nullptr;
  bool isTimed = false;
  TaskRef record;
  std::shared_ptr<Clock::time_point> time;  // Of the last record, once that has finished.
};

struct DefaultStreams : std::map<const Device*, Stream> {};

Stream& streamOf(CUstream handle) {
  if (handle != nullptr) return *Handles<Stream>::get(handle);
  const Device* device = &currentDevice();
  return global<DefaultStreams>().try_emplace(device, Stream{device}).first->second;
}

void requireFinished(const TaskRef& task) {
  require(isFinished(task), CUDA_ERROR_NOT_READY, "The work has not finished.");
}

Event::Clock::time_point recordedTime(CUevent handle) {
  const auto event = Handles<Event>::get(handle);
  require(event->time != nullptr, CUDA_ERROR_INVALID_HANDLE, "The event has no timed record.");
  requireFinished(event->record);
  return *event->time;
}

// A word that the host may be polling or writing meanwhile.
class SharedWord {
 public:
  explicit SharedWord(CUdeviceptr address)
      : allocation_(allocationHolding(address, sizeof *word_)),
        word_(reinterpret_cast<std::uint64_t*>(address)) {
    requireValue(address % sizeof *word_ == 0, "The word is misaligned.");
    requireValue(allocation_->kind != AllocationKind::Managed, "The word is in managed memory.");
  }

  [[nodiscard]] std::atomic_ref<std::uint64_t> get() const { return std::atomic_ref(*word_); }

 private:
  std::shared_ptr<Allocation> allocation_;
  std::uint64_t* word_;
};

bool satisfies(std::uint64_t word, std::uint64_t value, unsigned condition) {
  switch (condition) {
    case CU_STREAM_WAIT_VALUE_GEQ: return static_cast<std::int64_t>(word - value) >= 0;
    case CU_STREAM_WAIT_VALUE_EQ: return word == value;
    case CU_STREAM_WAIT_VALUE_AND: return (word & value) != 0;
    default: return ~(word | value) != 0;
  }
}

}  // namespace

Stream& currentStream(CUstream handle) {
  Stream& stream = streamOf(handle);
  requireCurrent(stream.device);
  return stream;
}

}  // namespace cuttle::emulator

using namespace cuttle::emulator;

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int /*priority*/) {
  return guard(Needs::Context, [&] {
    require(flags == CU_STREAM_NON_BLOCKING, CUDA_ERROR_NOT_SUPPORTED,
            "Only non-blocking streams are emulated.");
    auto& out = pointee(stream);
    out = Handles<Stream>::add<CUstream>(std::make_shared<Stream>(Stream{&currentDevice()}));
  });
}

CUresult cuStreamDestroy(CUstream stream) {
  return guard(Needs::NoFault, [&] { Handles<Stream>::remove(stream); });
}

CUresult cuStreamQuery(CUstream stream) {
  return guard(Needs::NoFault, [&] { requireFinished(streamOf(stream).last); });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return guard(Needs::NoFault, [&] { waitFor(streamOf(stream).last); });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return guard(Needs::NoFault, [&] {
    requireValue(flags == 0, "The flags must be 0.");
    streamOf(stream).append({}, {Handles<Event>::get(event)->record});
  });
}

CUresult cuStreamWriteValue64(CUstream stream, CUdeviceptr address, cuuint64_t value,
                              unsigned flags) {
  return guard(Needs::Context, [&] {
    requireValue(flags <= CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER, "A flag is unknown.");
    currentStream(stream).append([word = SharedWord(address), value] {
      word.get().store(value, std::memory_order_release);
      return true;
    });
  });
}

CUresult cuStreamWaitValue64(CUstream stream, CUdeviceptr address, cuuint64_t value,
                             unsigned flags) {
  return guard(Needs::Context, [&] {
    requireValue(flags <= CU_STREAM_WAIT_VALUE_NOR, "The condition is unknown.");
    currentStream(stream).append([word = SharedWord(address), value, flags] {
      return satisfies(word.get().load(std::memory_order_acquire), value, flags);
    });
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return guard(Needs::Context, [&] {
    requireValue(flags <= (CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING), "A flag is unknown.");
    const bool isTimed = (flags & CU_EVENT_DISABLE_TIMING) == 0;
    auto& out = pointee(event);
    out = Handles<Event>::add<CUevent>(std::make_shared<Event>(Event{&currentDevice(), isTimed}));
  });
}

CUresult cuEventDestroy(CUevent event) {
  return guard(Needs::NoFault, [&] { Handles<Event>::remove(event); });
}

CUresult cuEventRecord(CUevent handle, CUstream streamHandle) {
  return guard(Needs::NoFault, [&] {
    const auto event = Handles<Event>::get(handle);
    Stream& stream = streamOf(streamHandle);
    require(event->device == stream.device, CUDA_ERROR_INVALID_HANDLE,
            "The event and the stream belong to different contexts.");
    if (event->isTimed) event->time = std::make_shared<Event::Clock::time_point>();
    event->record = stream.append([time = event->time] {
      if (time) *time = Event::Clock::now();
      return true;
    });
  });
}

CUresult cuEventQuery(CUevent event) {
  return guard(Needs::NoFault, [&] { requireFinished(Handles<Event>::get(event)->record); });
}

CUresult cuEventSynchronize(CUevent event) {
  return guard(Needs::NoFault, [&] { waitFor(Handles<Event>::get(event)->record); });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return guard(Needs::NoFault, [&] {
    pointee(milliseconds) =
        std::chrono::duration<float, std::milli>(recordedTime(end) - recordedTime(start)).count();
  });
}

// Its name before CUDA 12.8.
#undef cuEventElapsedTime
extern "C" __attribute__((visibility("default"), alias("cuEventElapsedTime_v2"))) CUresult
cuEventElapsedTime(float*, CUevent, CUevent);
