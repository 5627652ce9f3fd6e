#include "harness/runner.h"

#include <algorithm>
#include <list>

namespace cuttle::bench {
namespace {

constexpr int kWarmUpRounds = 16;

// Rows that need a long warm-up take it in turns, so that a driver that compiles in the background
// does so while other rows keep the GPU busy.
class Runner {
 public:
  Runner(Session& session, double warmUpScale, const Listener& listener)
      : session_(session),
        warmUpScale_(session.quick() ? 0 : warmUpScale),
        listener_(listener),
        memoryLimit_(session.deviceInfo<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE) / 2) {}

  void add(const Row& row) {
    if (!waiting_.empty() && waiting_.front().row->group != row.group) finishWaiting();
    Trial trial;
    if (!attempt(row, [&] { trial = row.prepare(session_); })) return;
    const bool takesTurns = trial.warmUpSeconds * warmUpScale_ > 0;
    heldBytes_ += trial.deviceBytes;
    waiting_.push_back({&row, std::move(trial)});
    if (!takesTurns || heldBytes_ > memoryLimit_) finishWaiting();
  }

  void finishWaiting() {
    for (int round = 0; round < kWarmUpRounds; ++round) {
      waiting_.remove_if([&](const Prepared& entry) {
        const double turn = entry.trial.warmUpSeconds * warmUpScale_ / kWarmUpRounds;
        return turn > 0 && !attempt(*entry.row, [&] {
                 for (double spent = 0; spent < turn;) spent += secondsOf(entry.trial.sample);
               });
      });
    }
    for (const Prepared& entry : waiting_) {
      attempt(*entry.row, [&] { listener_.finished(*entry.row, measure(entry.trial)); });
    }
    waiting_.clear();
    heldBytes_ = 0;
  }

 private:
  struct Prepared {
    const Row* row;
    Trial trial;
  };

  [[nodiscard]] Outcome measure(const Trial& trial) const {
    for (int index = 0; index < session_.size(0, trial.warmUpSamples); ++index) trial.sample();
    std::vector<double> figures(session_.size(1, trial.samples));
    std::ranges::generate(figures, trial.sample);
    std::ranges::sort(figures);
    if (trial.finalCheck) trial.finalCheck();
    return {.figure = figures[figures.size() / 2],
            .firstLaunch = trial.firstLaunch,
            .secondLaunch = trial.secondLaunch,
            .movedBytes = trial.movedBytes};
  }

  bool attempt(const Row& row, const std::function<void()>& work) {
    if (deviceLost_) return false;
    listener_.running(row);
    try {
      work();
      return true;
    } catch (const Unsupported& lack) {
      listener_.finished(row, {Outcome::Status::Unsupported, lack.what()});
    } catch (const std::exception& error) {
      listener_.finished(row, {Outcome::Status::Failed, error.what()});
      deviceLost_ = !session_.responds();
    }
    return false;
  }

  Session& session_;
  double warmUpScale_;
  const Listener& listener_;
  std::size_t memoryLimit_;
  std::size_t heldBytes_ = 0;
  bool deviceLost_ = false;
  std::list<Prepared> waiting_;
};

}  // namespace

void runRows(Session& session, const Rows& rows, double warmUpScale, const Listener& listener) {
  Runner runner(session, warmUpScale, listener);
  for (const Row& row : rows) runner.add(row);
  runner.finishWaiting();
}

}  // namespace cuttle::bench
