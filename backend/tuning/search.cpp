#include "tuning/search.h"

#include <algorithm>
#include <bit>

#include "tuning/guesses.h"

namespace cuttle::tuning {
namespace {

constexpr float kNegligibleNanoseconds = 10'000;  // Mostly the launch and the timing themselves.
// The GPU time that pays for the first variant and for each further one. A compile takes longer,
// but on a core that is idle, and once for all later runs.
constexpr double kFirstVariantNanoseconds = 2e6;
constexpr double kFurtherVariantNanoseconds = 4e6;
// A program that is run again will be run many times, so there less will do.
constexpr double kRecurringNanoseconds = 50'000;
constexpr std::uint32_t kMostRecurringVariants = 2;

constexpr float kCompileNanoseconds = 100e6;
constexpr float kUntimedNanoseconds = 2e6;
constexpr std::uint64_t kFewestCommandsAhead = 4;  // Those may all be short transfers.

constexpr std::uint32_t kTrialsOfGeneric = 4;
constexpr std::uint32_t kTrialsOfChampion = 2;
constexpr std::uint32_t kMostUnreported = 2;  // A slow challenger must not get a queue's worth.

}  // namespace

void Search::inherit(const Search& narrower) {
  launches_ += narrower.launches_;
  earlierRuns_ = std::max(earlierRuns_, narrower.earlierRuns_);
  if (narrower.champion_ != kGeneric) inherited_ = narrower[narrower.champion_].plan;
}

void Search::resume() {
  ++earlierRuns_;
  const std::optional<Index> next = challenger_ ? challenger_ : find(Stage::Ready, Stage::Ready);
  for (Index index = 0; index < count_; ++index) {
    Contender& contender = contenders_[index];
    contender.unreported = 0;
    if (index != champion_ && index != next && contender.stage != Stage::Out) {
      contender.stage = Stage::Proposed;
    }
  }
}

std::uint32_t Search::trials(Index index) const {
  return contenders_[index].times.count() + contenders_[index].unreported;
}

std::optional<Search::Index> Search::find(Stage first, Stage last) const {
  for (Index index = 1; index < count_; ++index) {
    const Stage stage = contenders_[index].stage;
    if (index != champion_ && stage >= first && stage <= last) return index;
  }
  return std::nullopt;
}

Search::Index Search::nextInDuel() const {
  const Index rival = *challenger_;
  // With one launch a run, confirm the faster one before giving the slower its second turn.
  if (steady_ && trials(rival) == 1 && trials(champion_) == 1) {
    const bool leads = contenders_[rival].times.typical() < contenders_[champion_].times.typical();
    return leads ? rival : champion_;
  }
  if (trials(rival) != trials(champion_)) {
    return trials(rival) < trials(champion_) ? rival : champion_;
  }
  // The Thue-Morse order favours neither when launches alternate or drift.
  return std::popcount(trials(rival)) % 2 == 0 ? rival : champion_;
}

Search::Turn Search::nextTurn() {
  ++launches_;
  const bool confirmed = champion_ == kGeneric || trials(champion_) >= kTrialsOfChampion;
  if (!challenger_ && confirmed) {
    challenger_ = find(Stage::Ready, Stage::Ready);
    if (challenger_) contenders_[champion_].times.keepLatest(steady_ ? kTrialsOfChampion : 0);
  }
  const Index next = challenger_ ? nextInDuel() : champion_;
  const bool unpriced = genericReports_ + contenders_[kGeneric].unreported < kTrialsOfGeneric;
  const bool wanted = challenger_ || !confirmed || (champion_ == kGeneric && unpriced);
  if (!wanted || contenders_[next].unreported >= kMostUnreported) return {champion_};
  ++contenders_[next].unreported;
  return {next, true};
}

std::optional<Search::Result> Search::record(Index contender, Sample sample) {
  Contender& timed = contenders_[contender];
  --timed.unreported;
  timed.times.add(sample);
  if (contender == kGeneric) {
    ++genericReports_;
    genericNanoseconds_ = timed.times.typical();
  }
  if (!challenger_) return std::nullopt;

  const Samples& held = contenders_[champion_].times;
  const Samples& offered = contenders_[*challenger_].times;
  const Verdict verdict = judge(held, offered, steady_);
  if (verdict == Verdict::Open) return std::nullopt;
  const Result result{champion_, *challenger_, held.typical(), offered.typical(),
                      verdict == Verdict::ChallengerWins};
  if (result.challengerWon) std::swap(champion_, *challenger_);
  contenders_[*challenger_].stage = Stage::Out;
  challenger_.reset();
  awaitsVerdicts_ = false;
  return result;
}

void Search::forfeit(Index contender) {
  --contenders_[contender].unreported;
  if (contender != champion_) built(contender, false);
}

void Search::built(Index contender, bool succeeded) {
  contenders_[contender].stage = succeeded ? Stage::Ready : Stage::Out;
  if (succeeded) return;
  if (contender == champion_) champion_ = kGeneric;
  if (contender == challenger_) challenger_.reset();
  awaitsVerdicts_ = false;
}

bool Search::isNegligible() const {
  return champion_ == kGeneric && genericReports_ > 0 &&
         genericNanoseconds_ < kNegligibleNanoseconds;
}

bool Search::mayImproveAfter(std::uint64_t commands) const {
  // The first launches go at once, since nothing is learnt without their times.
  return launches_ >= kMostUnreported && commands >= kFewestCommandsAhead &&
         static_cast<float>(commands) * expectedNanoseconds() >= kCompileNanoseconds &&
         expectedNanoseconds() >= kNegligibleNanoseconds;
}

float Search::expectedNanoseconds() const {
  const Samples& times = contenders_[champion_].times;
  if (times.count() > 0) return times.typical();
  return genericNanoseconds_ > 0 ? genericNanoseconds_ : kUntimedNanoseconds;
}

void Search::remeasure() {
  contenders_[kGeneric].times.keepLatest(0);
  genericReports_ = 0;
}

double Search::gpuNanoseconds() const {
  // First launches are often slow, so a few times do not speak for a long queue of others.
  const bool priced = genericReports_ >= kTrialsOfGeneric || champion_ != kGeneric;
  return (priced ? launches_ : genericReports_) * double{genericNanoseconds_};
}

Search::Index Search::affordableVariants() const {
  if (genericNanoseconds_ < kNegligibleNanoseconds) return 0;
  const double spent = gpuNanoseconds();
  const double earned = 1 + (spent - kFirstVariantNanoseconds) / kFurtherVariantNanoseconds;
  const bool recurs = spent >= kRecurringNanoseconds && champion_ == kGeneric;
  const std::uint32_t granted = recurs ? std::min(earlierRuns_, kMostRecurringVariants) : 0;
  return static_cast<Index>(std::clamp<double>(earned, granted, kCapacity));
}

std::optional<Plan> Search::nextPlan(const TunedKernel& kernel, const RangeFacts& range) {
  const auto firstNew = [&](const std::vector<Plan>& plans) -> std::optional<Plan> {
    const auto tried = std::span(contenders_).subspan(1, count_ - 1);
    for (const Plan& plan : plans) {
      if (!std::ranges::contains(tried, plan, &Contender::plan)) return plan;
    }
    return std::nullopt;
  };
  if (count_ == 1 && inherited_) return inherited_;
  const std::vector<Plan> guesses = firstPlans(kernel, range);
  if (const auto guess = firstNew(guesses)) return guess;

  // The climb from the best guess starts once all guesses have been heard.
  const auto undecided = find(Stage::Proposed, Stage::Ready);
  if (!undecided || *undecided > guesses.size()) {
    const auto step = firstNew(nearbyPlans(kernel, range, contenders_[champion_].plan));
    if (step && champion_ != kGeneric) return step;
  }
  (undecided ? awaitsVerdicts_ : exhausted_) = true;
  return std::nullopt;
}

std::optional<Search::Index> Search::nextToBuild(const TunedKernel& kernel,
                                                 const RangeFacts& range) {
  // Contenders wait their turn, so building far ahead would only spend the budget blindly.
  constexpr std::ptrdiff_t kMostInHand = 4;
  std::optional<Index> next = find(Stage::Proposed, Stage::Proposed);
  if (!next && !exhausted_ && !awaitsVerdicts_ && count_ <= affordableVariants()) {
    const auto inHand = std::count_if(contenders_.begin(), contenders_.begin() + count_,
                                      [](const Contender& c) { return c.stage != Stage::Out; });
    if (inHand > kMostInHand) return std::nullopt;
    if (const auto plan = nextPlan(kernel, range)) {
      next = count_++;
      contenders_[*next].plan = *plan;
      exhausted_ = count_ == kCapacity;
    }
  }
  if (next) contenders_[*next].stage = Stage::Building;
  return next;
}

}  // namespace cuttle::tuning
