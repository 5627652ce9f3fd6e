#include "cuda_stream.h"

#include <cuttle/trace.h>

#include "context.h"
#include "launch_planner.h"
#include "native_work.h"

namespace cuttle {
namespace {

constexpr Nanoseconds kFaultCheckInterval = 500 * kMicrosecond;

}  // namespace

CudaStream::CudaStream(Context& context, int priority)
    : context_(context),
      priority_(priority),
      issuer_(context, priority),
      transfers_(context, issuer_.progress()) {}

Sequence CudaStream::submit(const Command& command, const Interest& interest) {
  return context_.reportingFaults([&] { return planAndBatch(command, interest); });
}

Sequence CudaStream::planAndBatch(const Command& command, const Interest& interest) {
  context_.idleGate().beforeSubmit();
  const std::lock_guard lock(submitMutex_);
  const Sequence sequence = last_.load(std::memory_order_relaxed) + 1;
  plan_.reset(sequence);
  plan_.isAwaited = interest.blocking;
  plan_.commandsAhead = sequence - 1 - issuer_.progress().completed();
  plan(command);
  for (const Use& use : plan_.inherited) orderAfter(use, false);

  addCheckpoints(plan_, interest);
  if (const auto* native = std::get_if<NativeWork>(&command)) {
    issueNativeWork(*native, plan_, batcher_, issuer_, context_);
  }
  noteUses(plan_);
  if (plan_.replan) postpone(interest);
  last_.store(sequence, std::memory_order_release);
  batcher_.add(plan_.operations, sequence, interest.blocking);
  return sequence;
}

void CudaStream::plan(const Command& command) {
  if (const auto* launch = std::get_if<Launch>(&command)) {
    planLaunch(*launch, printfBuffer_, plan_);
  } else if (const auto* copy = std::get_if<Copy>(&command)) {
    transfers_.plan(*copy, plan_);
  } else if (const auto* fill = std::get_if<Fill>(&command)) {
    transfers_.plan(*fill, plan_);
  } else if (const auto* prefetch = std::get_if<Prefetch>(&command)) {
    transfers_.plan(*prefetch, plan_);
  } else if (const auto* native = std::get_if<NativeWork>(&command)) {
    planNativeWork(*native, plan_);
    if (native->mayWriteHostMemory) transfers_.expectAnyHostWrite(plan_.sequence);
  }
}

void CudaStream::addCheckpoints(Plan& plan, const Interest& interest) {
  const std::shared_ptr<Timing>& timing = interest.timing;
  if (!timing && plan.trial.trial == 0) {
    if (interest.observed) plan.add(Checkpoint{});
    return;
  }
  context_.utilities();
  if (timing && plan.variant != nullptr && trace::isOn()) {
    timing->variant = trace::describe(*plan.variant);
  }
  for (Operation& operation : plan.operations) {
    if (auto* grid = std::get_if<Grid>(&operation.step)) grid->mayOverlap = false;
  }
  plan.operations.insert(plan.operations.begin(),
                         {plan.sequence, Checkpoint{Checkpoint::Role::Start, timing}});
  plan.add(
      Checkpoint{Checkpoint::Role::End, timing, std::move(plan.trial.tuner), plan.trial.trial});
}

void CudaStream::noteUses(const Plan& plan) {
  for (const Resource* resource : plan.resources) resource->noteUse(*this, plan.sequence);
}

void CudaStream::postpone(const Interest& interest) {
  auto revise = [this, interest, sequence = plan_.sequence,
                 replan = std::move(plan_.replan)](std::vector<Operation>& steps) {
    // The program may be waiting by now, and would never let a finished variant be loaded.
    context_.idleGate().beforeSubmit();
    Plan revised{sequence};
    const Nanoseconds expected = replan(revised);
    if (revised.operations.empty()) return expected;
    addCheckpoints(revised, interest);
    noteUses(revised);
    steps = std::move(revised.operations);
    return expected;
  };
  Postponed postponed{
      {std::move_iterator(plan_.operations.begin()), std::move_iterator(plan_.operations.end())},
      std::move(revise)};
  plan_.operations.clear();
  plan_.add(std::move(postponed));
}

void CudaStream::await(const Milestone& milestone) {
  const std::lock_guard lock(submitMutex_);
  orderAfter({static_cast<CudaStream*>(milestone.stream.get()), milestone.sequence}, true);
}

void CudaStream::orderAfter(const Use& use, bool needsResult) {
  CudaStream& other = *use.stream;
  const Sequence sequence = use.sequence;
  if (&other == this || other.issuer_.progress().completed() >= sequence) return;
  Uses& awaited = needsResult ? awaitedResults_ : awaitedOwners_;
  const auto known = std::ranges::find(awaited, &other, &Use::stream);
  if (known != awaited.end() && known->sequence >= sequence) return;
  addUse(awaited, use);

  const Sequence last = last_.load(std::memory_order_relaxed);
  Operation operation{last + 1};
  if (const std::optional<std::uint64_t> count = countForDeviceWait(other, sequence)) {
    operation.step = StreamCall{
        [address = other.issuer_.progress().counterAddress(), count = *count](CUstream stream) {
          check(cuda().cuStreamWaitValue64(stream, address, count, CU_STREAM_WAIT_VALUE_GEQ));
        }};
  } else {
    transfers_.expectAnyHostWrite(last + 1);
    operation.step = HostWork{[&other, sequence, needsResult] {
      const cl_int status = other.wait(sequence);
      if (status < 0 && needsResult) throw Error(status, "a command that it waited for failed");
    }};
  }
  batcher_.add({&operation, 1}, last, true);
}

// The device can wait by itself for a signal that is launched already, if the host has no part left
// to play in the commands before it.
std::optional<std::uint64_t> CudaStream::countForDeviceWait(CudaStream& other, Sequence sequence) {
  if (&other.context_ != &context_ || other.transfers_.hasHostWritesInFlight()) return std::nullopt;
  other.batcher_.requestSignal(sequence);
  if (other.issuer_.signalled() < sequence) return std::nullopt;
  return other.issuer_.progress().countAfter(sequence);
}

cl_int CudaStream::lastStatus(Sequence sequence) {
  return issuer_.progress().completed() >= sequence ? CL_COMPLETE : issuer_.fault();
}

bool CudaStream::poll(Sequence sequence, Sequence helpThrough) {
  if (batcher_.holds(sequence)) batcher_.hasten(helpThrough);
  const Nanoseconds now = hostNow();
  const bool checkForFaults =
      now - lastFaultCheck_.load(std::memory_order_relaxed) > kFaultCheckInterval;
  if (checkForFaults) lastFaultCheck_.store(now, std::memory_order_relaxed);
  return issuer_.hasEnded(sequence, checkForFaults);
}

cl_int CudaStream::status(Sequence sequence) {
  if (issuer_.progress().completed() >= sequence) return CL_COMPLETE;
  return poll(sequence, 0) ? lastStatus(sequence) : CL_SUBMITTED;
}

cl_int CudaStream::wait(Sequence sequence) {
  if (issuer_.progress().completed() < sequence) {
    if (batcher_.holds(sequence)) batcher_.hasten(sequence);
    for (Patience patience; !poll(sequence, sequence);) patience.pause();
  }
  batcher_.noteWait();
  return lastStatus(sequence);
}

void CudaStream::notify(Sequence sequence, std::function<void(cl_int)> done) {
  if (issuer_.progress().completed() >= sequence) {
    done(CL_COMPLETE);
  } else {
    context_.notifier().watch(*this, sequence, std::move(done));
  }
}

}  // namespace cuttle
