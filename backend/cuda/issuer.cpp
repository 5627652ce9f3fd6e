#include "issuer.h"

#include <cuttle/architecture.h>
#include <cuttle/host.h>

#include "context.h"
#include "hazards.h"
#include "task_pool.h"

namespace cuttle {
namespace {

constexpr std::size_t kMostStepsUnsignalled = 64;
constexpr Sequence kMostCommandsInFlight = 16384;  // CUDA holds memory for each.
constexpr std::size_t kLongestRun = 1024;
constexpr Nanoseconds kSliceTime = 8 * kMillisecond;  // Of postponed launches.

CUstream createCudaStream(int priority) {
  int least = 0;
  int greatest = 0;
  check(cuda().cuCtxGetStreamPriorityRange(&least, &greatest));
  CUstream stream = nullptr;
  check(cuda().cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING,
                                          least + (greatest - least) * (priority + 1) / 2));
  return stream;
}

}  // namespace

Issuer::Issuer(Context& context, int priority)
    : context_(context),
      stream_(createCudaStream(priority)),
      progress_(context, stream_),
      graphs_(context.target().architecture >= kFirstWithDependentLaunch &&
              cuda().cuGraphAddDependencies_v2 != nullptr) {}

void Issuer::issue(std::span<Operation> batch, Sequence last, bool mayOverlap) noexcept {
  mayOverlap_ = mayOverlap;
  guarded([&] {
    addAll(batch);
    // In a graph a signal is nearly free, and is seen sooner than the driver sees a kernel end.
    if (!run_.empty() || stepsSinceSignal_ >= kMostStepsUnsignalled) {
      addSignal(last);
      owedSignal_ = 0;
    }
    launchRun();
    issued_.store(last, std::memory_order_release);
    if (!deviceMayBeBusy_) progress_.completeThrough(last);
  });
}

void Issuer::signalNow() noexcept {
  guarded([&] {
    addSignal(issued_);
    owedSignal_ = 0;
    launchRun();
  });
}

void Issuer::rehearse() {
  const Grid idle = context_.utilities().nothing();
  const TaskPool::Uninterrupted rehearsing;
  const CurrentContext current(context_.handle());
  graphs_.rehearse(idle, stream_);
}

template <typename Body>
void Issuer::guarded(Body body) noexcept {
  if (fault() != CL_SUCCESS) return;
  try {
    const CurrentContext current(context_.handle());
    body();
  } catch (const std::exception& error) {
    fail(error);
  } catch (const TaskPool::Abandoned&) {  // Only on a build thread.
    fail(CudaError(CUDA_ERROR_DEINITIALIZED, "The process is ending."));
  }
}

void Issuer::addAll(std::span<Operation> operations) {
  for (Operation& operation : operations) {
    std::visit([&](auto& step) { add(operation.sequence, step); }, operation.step);
    // Signals that share a kernel each take a place in Progress all the same.
    if (run_.size() >= kLongestRun || runSignals_.size() >= kLongestRun) launchRun();
  }
}

void Issuer::add(Sequence sequence, Grid& grid) {
  settleDebt();
  run_.push_back(&grid);
  ++stepsSinceSignal_;
  hostMayLag_ |= grid.reachesHost;
  if (grid.name == nullptr) return;
  recentKernels_.note(sequence, grid.name);
  lastKernel_ = grid.name;
}

void Issuer::add(Sequence sequence, Checkpoint& checkpoint) {
  if (checkpoint.role == Checkpoint::Role::Observed) {
    owedSignal_ = sequence;
    return;
  }
  owedSignal_ = 0;
  const Sequence covers = sequence - (checkpoint.role == Checkpoint::Role::Start ? 1 : 0);
  addSignal(covers, std::move(checkpoint));
}

void Issuer::add(Sequence /*sequence*/, StreamCall& call) {
  settleDebt();
  launchRun();
  deviceMayBeBusy_ = true;
  ++stepsSinceSignal_;
  call.run(stream_);
}

void Issuer::add(Sequence sequence, HostWork& work) {
  owedSignal_ = 0;
  launchRun();
  issued_.store(sequence - 1, std::memory_order_release);
  if (deviceMayBeBusy_) {
    for (Patience patience;; patience.pause()) {
      const CUresult result = cuda().cuStreamQuery(stream_);
      if (result == CUDA_ERROR_NOT_READY) continue;
      check(result);
      break;
    }
  }
  deviceMayBeBusy_ = hostMayLag_ = false;
  stepsSinceSignal_ = 0;
  progress_.completeThrough(sequence - 1);
  work.run();
}

void Issuer::add(Sequence sequence, Delivery& delivery) { progress_.expect(sequence, delivery); }

void Issuer::add(Sequence sequence, Postponed& launch) {
  if (sliceTime_ >= kSliceTime) endSlice(sequence - 1);
  sliceTime_ += launch.revise(launch.steps);
  addAll(launch.steps);
}

// The device gets this slice, to run while the next is prepared from what the last one taught.
void Issuer::endSlice(Sequence last) {
  addSignal(last);
  owedSignal_ = 0;
  launchRun();
  issued_.store(last, std::memory_order_release);
  sliceTime_ = 0;
  const Sequence earlier = std::exchange(lastSliceEnd_, last);
  for (Patience patience(Patience::kWithWorkInHand);
       !hasEnded(earlier, patience.elapsed() > kSliceTime);) {
    patience.pause();
  }
  if (fault() != CL_SUCCESS) throw Error(fault(), "an earlier command failed");
}

void Issuer::settleDebt() {
  const Sequence owed = std::exchange(owedSignal_, 0);
  if (owed > progress_.completed()) addSignal(owed);
}

void Issuer::addSignal(Sequence covers, Checkpoint checkpoint) {
  if (!signalGrids_) {
    const auto grid = [&](bool publishes) {
      return context_.utilities().signal(progress_.counterAddress(), progress_.slotsAddress(),
                                         publishes);
    };
    signalGrids_ = {grid(false), grid(true)};
  }
  const bool fires = run_.empty() || !run_.back()->isSignal;
  if (fires) run_.push_back(&(*signalGrids_)[hostMayLag_ ? 1 : 0]);
  // A gap between launches says nothing of how long kernels take.
  const std::size_t steps = std::min(stepsSinceSignal_, run_.size() - 1);
  runSignals_.push_back({covers, std::move(checkpoint), 0, steps, fires, lastKernel_});
  stepsSinceSignal_ = 0;
  hostMayLag_ = false;
}

void Issuer::launchRun() {
  if (run_.empty()) return;
  deviceMayBeBusy_ = true;
  std::optional<Web> web;
  if (mayOverlap_ && run_.size() > 2 && progress_.endsLongRuns(lastKernel_)) {
    web = findDependencies(std::span(run_).first(std::min(run_.size(), kLargestWeb)));
    if (web->depth * 4 > web->kernels * 3) web.reset();
  }

  const Sequence covered = runSignals_.empty() ? 0 : runSignals_.back().covers;
  if (!runSignals_.empty()) {
    for (Patience patience; !progress_.hasRoomFor(runSignals_.size()) ||
                            signalled() > progress_.completed() + kMostCommandsInFlight;
         patience.pause()) {
      const CUresult result = cuda().cuStreamQuery(stream_);
      if (result != CUDA_ERROR_NOT_READY) check(result);
    }
    if (web) discountOverlap(*web);
    progress_.expect(runSignals_);
    runSignals_.clear();
  }

  std::span<const Grid* const> rest = run_;
  while (web) {
    graphs_.launchWeb(rest.first(web->dependencies.size()), web->dependencies, stream_);
    rest = rest.subspan(web->dependencies.size());
    web.reset();
    if (rest.size() > 2) web = findDependencies(rest.first(std::min(rest.size(), kLargestWeb)));
  }
  graphs_.launchChain(rest, stream_);
  run_.clear();
  lastKernel_ = nullptr;
  if (covered != 0) signalled_.store(covered, std::memory_order_release);
}

// Overlapped kernels end together, so only the time of the whole run says how long they are.
void Issuer::discountOverlap(const Web& web) {
  for (Progress::Signal& signal : runSignals_) signal.steps = 0;
  if (runSignals_.size() == 1)
    runSignals_.front().steps = web.depth * run_.size() / web.dependencies.size();
}

bool Issuer::hasEnded(Sequence sequence, bool askDriver) {
  if (progress_.completed() >= sequence || fault() != CL_SUCCESS) return true;
  progress_.poll();
  if (progress_.completed() >= sequence) return true;
  const Sequence issued = issued_.load(std::memory_order_acquire);
  if (issued < sequence || (!askDriver && signalled() >= sequence)) return false;
  try {
    const CurrentContext current(context_.handle());
    const CUresult result = cuda().cuStreamQuery(stream_);
    if (result == CUDA_ERROR_NOT_READY) return false;
    check(result);
    progress_.completeThrough(issued);
  } catch (const std::exception& error) {
    fail(error);
  }
  return true;
}

void Issuer::fail(const std::exception& error) {
  // What did start must be over before its memory counts as free.
  cuda().cuStreamSynchronize(stream_);
  progress_.abandon();
  const auto* cudaError = dynamic_cast<const CudaError*>(&error);
  if (cudaError != nullptr && cudaError->result() == CUDA_ERROR_DEINITIALIZED) {
    context_.reportNoMoreFaults();
  } else {
    context_.reportFault(cudaError != nullptr ? describe(cudaError->result()) : error.what());
  }
  fault_.store(CL_OUT_OF_RESOURCES, std::memory_order_release);
}

}  // namespace cuttle
