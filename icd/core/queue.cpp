#include "core/queue.h"

#include <cuttle/trace.h>

#include <algorithm>
#include <cstring>

#include "core/buffer.h"
#include "core/footprint.h"

namespace cuttle::icd {

struct Queue::Held {
  Submission submission;
  std::vector<StoredWork> works;
  std::vector<Ref<Event>> waits;
  Ref<Event> event;
  std::uint64_t number = 0;
  std::atomic<std::size_t> unissued = 0;
};

namespace {

constexpr std::uint64_t kHoldsBetweenWaits = 1024;

bool hasFailed(const Event* event) { return event->knownStatus() < 0; }

void requireSuccess(cl_int status, std::span<Event* const> waits) {
  if (status >= 0) return;
  if (std::ranges::any_of(waits, [](Event* event) { return event->status() < 0; })) {
    throw Error(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "An event in the wait list failed.");
  }
  throw Error(status, "The command ended with error {}.", status);
}

// A launch has the addresses of when it was enqueued or recorded, and an acquire may have come
// since. `corrected` becomes a copy of the command if one has changed.
void correctAddress(const Use& use, Device& device, const Command& command,
                    std::unique_ptr<Command>& corrected) {
  const auto* launch = std::get_if<Launch>(&command);
  if (launch == nullptr || !use.object->isBuffer() || use.argument == Use::kIndirect) return;
  const std::uint64_t address = static_cast<Buffer&>(*use.object).addressOn(device);
  if (std::memcmp(&launch->arguments[use.addressOffset], &address, sizeof address) == 0) return;
  if (!corrected) corrected = std::make_unique<Command>(command);
  std::memcpy(&std::get<Launch>(*corrected).arguments[use.addressOffset], &address, sizeof address);
}

}  // namespace

Queue::Queue(Context& context, Device& device, QueueSettings settings)
    : Counted(&context),
      context_(&context),
      device_(device),
      settings_(std::move(settings)),
      stream_(device.backend().createStream(
          {.profiling = (settings_.flags & CL_QUEUE_PROFILING_ENABLE) != 0 || trace::isOn(),
           .priority = settings_.priority})) {}

void Queue::setFlags(cl_command_queue_properties flags) {
  if (((flags ^ settings_.flags) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) finish();
  const std::lock_guard lock(mutex_);
  settings_.flags = flags;
}

bool Queue::isOutOfOrder() const {
  return (settings_.flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
}

bool Queue::followsAll(const Submission& submission) const {
  return submission.waits.empty() &&
         (submission.type == CL_COMMAND_MARKER || submission.type == CL_COMMAND_BARRIER);
}

bool Queue::mustHold(const Submission& submission) const {
  return gate_ != nullptr || (!heldSinceGate_.empty() && followsAll(submission)) ||
         std::ranges::any_of(submission.waits, [](const Event* event) {
           return !event->isIssued() || hasFailed(event);
         });
}

bool Queue::wouldHold(std::span<Event* const> waits) {
  const std::lock_guard lock(mutex_);
  return mustHold({.waits = waits});
}

Ref<Event> Queue::makeEvent(const Submission& submission) {
  const bool isTimed = submission.wantsEvent && (settings_.flags & CL_QUEUE_PROFILING_ENABLE) != 0;
  return makeRef<Event>(*this, submission.type, isTimed);
}

Ref<Event> Queue::enqueue(const Submission& submission) {
  std::unique_lock lock(mutex_);
  if (mustHold(submission)) {
    Ref<Event> event = hold(submission, std::move(lock));
    if (submission.blocking) requireSuccess(event->wait(), submission.waits);
    return event;
  }

  Ref<Event> event = submission.wantsEvent ? makeEvent(submission) : nullptr;
  const Sequence sequence = submit(submission, event.get());
  lock.unlock();
  if (event) event->setSequence(sequence);
  if (submission.blocking) requireSuccess(stream_->wait(sequence), submission.waits);
  return event;
}

Sequence Queue::submit(const Submission& submission, Event* event) {
  for (const Event* wait : submission.waits) {
    if (wait->queue() != this && wait->knownStatus() > CL_COMPLETE) {
      stream_->await({wait->queue()->stream(), wait->sequence()});
    }
  }
  Interest interest{.observed = submission.wantsEvent, .blocking = submission.blocking};
  auto before = submission.works.first(submission.works.size() - 1);
  if (event != nullptr && event->times.last) {
    event->times.submitted = device_.backend().clock();
    interest.timing = event->times.last;
    if (!before.empty()) {
      event->times.first = std::make_shared<Timing>();
      submitOne(*before.front(), {.timing = event->times.first});
      before = before.subspan(1);
    }
  }
  for (const Work* work : before) submitOne(*work, {});
  submitOne(*submission.works.back(), interest);
  return last_;
}

void Queue::submitOne(const Work& work, const Interest& interest) {
  std::unique_lock residency(context_->residencyMutex, std::defer_lock);
  std::unique_ptr<Command> corrected;
  const Use* overwritten = nullptr;  // A copy or fill has one target.
  for (const Use& use : work.uses) {
    Storage& storage = use.object->storage();
    if (!storage.needsFetch()) continue;
    const auto [range, access] = footprintOf(use, work.command, device_);
    if (!residency) residency.lock();
    Loan* loan = storage.loan();
    if (loan != nullptr && loan->comesAndGoes() && use.argument != Use::kHandOver) {
      loan->acquireIfReleased();
      correctAddress(use, device_, work.command, corrected);
    }
    storage.fetch(device_, stream_, range, access);
    if (access == Access::Overwrite) overwritten = &use;
  }
  const Command& command = corrected ? *corrected : work.command;
  last_ = trace::isOn() ? trace::submit(stream_, command, interest)
                        : stream_->submit(command, interest);
  if (overwritten != nullptr) {
    overwritten->object->storage().noteOverwritten(
        device_, footprintOf(*overwritten, work.command, device_).range);
  }
  for (const Use& use : work.uses) {
    if (use.argument == Use::kIndirect) keepUntil({stream_, last_}, Ref<MemoryObject>(use.object));
  }
}

Ref<Event> Queue::hold(const Submission& submission, std::unique_lock<std::mutex> lock) {
  const auto held = std::make_shared<Held>();
  held->submission = {.type = submission.type,
                      .wantsEvent = submission.wantsEvent || submission.blocking};
  held->works.reserve(submission.works.size());
  for (const Work* work : submission.works) held->works.emplace_back(*work);
  held->waits.assign(submission.waits.begin(), submission.waits.end());
  held->event = makeEvent(submission);
  held->number = ++holdCount_;

  std::vector<Ref<Event>> predecessors = held->waits;
  if (gate_ != nullptr) predecessors.emplace_back(gate_);
  if (followsAll(submission)) {
    for (const auto& [number, event] : heldSinceGate_) predecessors.emplace_back(event);
    heldSinceGate_.clear();  // Following this command now follows those.
  }
  if (!isOutOfOrder() || submission.type == CL_COMMAND_BARRIER) {
    gate_ = held->event.get();
  } else {
    heldSinceGate_.emplace(held->number, held->event.get());
  }
  lock.unlock();

  Ref<Event> event = held->event;
  held->unissued = predecessors.size();
  for (const Ref<Event>& predecessor : predecessors) {
    predecessor->whenIssued([this, held] {
      if (--held->unissued == 0) runHeld(*held);
    });
  }
  // A program that enqueues faster than its commands are released would keep the queue held for
  // good.
  if (held->number % kHoldsBetweenWaits == 0) event->waitWhileReleasing();
  return event;
}

void Queue::runHeld(Held& held) {
  Events waits;
  for (const Ref<Event>& wait : held.waits) waits.push_back(wait.get());
  std::vector<const Work*> works;
  works.reserve(held.works.size());
  for (const StoredWork& work : held.works) works.push_back(&work.get());
  Submission submission = held.submission;
  submission.works = works;
  submission.waits = {waits.data(), waits.size()};

  Sequence sequence = 0;
  cl_int failure = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  try {
    if (std::ranges::none_of(waits, hasFailed)) {
      const std::lock_guard lock(mutex_);
      sequence = submit(submission, held.event.get());
    }
  } catch (const std::exception& error) {
    const auto* known = dynamic_cast<const Error*>(&error);
    failure = known != nullptr ? known->code() : CL_OUT_OF_HOST_MEMORY;
    reportError(handle(), "A command that had waited", error.what());
  }
  {
    const std::lock_guard lock(mutex_);
    if (gate_ == held.event.get()) gate_ = nullptr;
    heldSinceGate_.erase(held.number);
  }
  if (sequence != 0) {
    held.event->issue(sequence);
  } else {
    held.event->finish(failure);
  }
}

void Queue::finish() {
  std::unique_lock lock(mutex_);
  if (gate_ != nullptr || !heldSinceGate_.empty()) {
    std::vector<Ref<Event>> held;
    if (gate_ != nullptr) held.emplace_back(gate_);
    for (const auto& [number, event] : heldSinceGate_) held.emplace_back(event);
    lock.unlock();
    for (const Ref<Event>& event : held) event->wait();
    held.clear();
    lock.lock();
  }
  const Sequence last = last_;
  lock.unlock();
  if (last == 0) return;
  if (const cl_int status = stream_->wait(last); status < 0) {
    throw Error(CL_OUT_OF_RESOURCES, "A command in the queue ended with error {}.", status);
  }
}

}  // namespace cuttle::icd
