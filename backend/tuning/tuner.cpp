#include "tuning/tuner.h"

#include <cuttle/host.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <format>
#include <mutex>

#include "tuning/guesses.h"
#include "tuning/profiles.h"
#include "tuning/settings.h"

namespace cuttle {
namespace tuning {
namespace {

constexpr std::uint32_t kMostVariants = 48;  // Of one kernel, in one process.
// Short launches whose scalars vary are timed again this rarely, in case they have grown.
constexpr std::uint32_t kRestingLaunches = 16'384;
// The first times are saved at once, since the program may be about to exit.
constexpr std::uint32_t kSavedReports = 3;

// What report() must know of a timed launch.
struct Ticket {
  std::uint64_t profile : 8;
  std::uint64_t contender : 8;
  std::uint64_t items : 48;  // Never 0.
};

// Null if it cannot be built, or could never be launched.
std::shared_ptr<const Variant> buildVariant(const TunedKernel& kernel, VariantSource& source,
                                            const Facts& facts, const Plan& plan, bool logs) {
  const auto start = std::chrono::steady_clock::now();
  const Specialization wanted = specialize(kernel, facts, plan);
  auto variant = source.build(wanted);
  if (variant != nullptr && volume(wanted.block.value_or(Shape{})) > variant->maxBlockThreads) {
    variant.reset();
  }
  if (!logs) return variant;
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  const std::string outcome = variant == nullptr
                                  ? "cannot be built"
                                  : std::format("is built in {:.0f} ms, with {} registers",
                                                time.count(), variant->registers);
  printLine(std::format("{}: {} {}", kernel.info.name, toString(plan), outcome));
  return variant;
}

class MeasuringTuner final : public Tuner {
 public:
  MeasuringTuner(const TunedKernel& kernel, VariantSource& source, const Settings& settings)
      : kernel_(kernel), source_(source), settings_(settings) {
    for (Record& record : readRecords(kernel_)) {
      record.search.resume();
      Profile& profile = profiles_.add(std::move(record));
      for (Search::Index index = 1; index < Search::kCapacity; ++index) {
        if (profile.search[index].stage == Search::Stage::Ready) build(profile, index);
      }
      publish(profile);
    }
    unsaved_ = false;
    if (kernel_.creatorWaits) buildMostDue();
  }

  ~MeasuringTuner() override { save(); }

  Choice choose(const Launch& launch, const Size3& local, std::uint64_t commandsAhead) override {
    const Observation seen(kernel_, launch, local);
    if (!seen.narrowIds) return {};
    if (Profile* profile = profiles_.match(seen); profile != nullptr && profile->takeRest()) {
      return {bestOf(*profile, seen)};
    }
    const std::scoped_lock lock(mutex_);
    Profile* profile = profiles_.admit(kernel_, seen);
    if (profile == nullptr) return {};
    if (profile->search.mayImproveAfter(commandsAhead)) {
      return {.variant = bestOf(*profile, seen), .provisional = profile->id + 1U};
    }
    return advance(*profile, seen);
  }

  Choice reconsider(std::uint32_t provisional, const Launch& launch, const Size3& local) override {
    const Observation seen(kernel_, launch, local);
    const std::scoped_lock lock(mutex_);
    Profile& profile = profiles_[provisional - 1];
    if (profile.takeRest()) return {bestOf(profile, seen)};
    Choice choice = advance(profile, seen);
    choice.nanoseconds = profile.search.expectedNanoseconds();
    return choice;
  }

  void report(std::uint64_t trial, std::uint64_t nanoseconds) override {
    const auto ticket = std::bit_cast<Ticket>(trial);
    const std::scoped_lock lock(mutex_);
    Profile& profile = profiles_[ticket.profile];
    const auto result = profile.search.record(
        ticket.contender, {static_cast<float>(nanoseconds), static_cast<float>(ticket.items)});
    if (result && settings_.logs) describe(profile, *result);
    publish(profile);
    if (profile.search.isNegligible()) return;
    unsaved_ = true;
    if (result || profile.reports++ < kSavedReports) saveSoon();
    if (profiles_.isActive(profile)) startBuilds(profile);
  }

 private:
  static const Variant* bestOf(const Profile& profile, const Observation& seen) {
    const Variant* best = profile.best.load(std::memory_order_acquire);
    return best != nullptr && canRun(*best, seen) ? best : nullptr;
  }

  Choice advance(Profile& profile, const Observation& seen) {
    Search& search = profile.search;
    if (search.isNegligible() && !profile.facts.range.steady) {
      search.remeasure();
    } else {
      startBuilds(profile);
    }
    const Search::Turn turn = search.nextTurn();
    const Variant* variant = profile.variants[turn.contender].get();
    if (variant != nullptr && !canRun(*variant, seen)) {
      if (turn.timed) search.forfeit(turn.contender);
      return {};
    }
    if (!turn.timed) return {variant};
    return {variant, std::bit_cast<std::uint64_t>(Ticket{profile.id, turn.contender, seen.items})};
  }

  // Lets launches pass without the lock when there is nothing to learn from them.
  void publish(Profile& profile) const {
    const Search& search = profile.search;
    profile.best.store(profile.variants[search.champion()].get(), std::memory_order_release);
    if (search.isFinished() || (variants_ >= kMostVariants && !search.hasContenders())) {
      profile.rest(Profile::kForever);
    } else if (search.isNegligible()) {
      profile.rest(profile.facts.range.steady ? Profile::kForever : kRestingLaunches);
    } else {
      profile.rest(0);
    }
  }

  std::optional<Search::Index> nextToBuild(Profile& profile) {
    if (variants_ >= kMostVariants) return std::nullopt;
    const auto next = profile.search.nextToBuild(kernel_, profile.facts.range);
    if (next) ++variants_;
    return next;
  }

  void startBuilds(Profile& profile) {
    while (const auto next = nextToBuild(profile)) {
      source_.inBackground([this, &profile, index = *next] {
        build(profile, index);
        save();
      });
    }
    publish(profile);
  }

  // A program that launches a kernel once would be gone before a background compile ended.
  void buildMostDue() {
    Profile* heaviest = profiles_.heaviest();
    if (heaviest == nullptr || !heaviest->search.lacksVariants()) return;
    if (const auto next = nextToBuild(*heaviest)) {
      build(*heaviest, *next);
      save();
    }
  }

  void build(Profile& profile, Search::Index index) {
    std::unique_lock lock(mutex_);
    const Plan plan = profile.search[index].plan;
    lock.unlock();
    auto variant = buildVariant(kernel_, source_, profile.facts, plan, settings_.logs);
    lock.lock();
    profile.search.built(index, variant != nullptr);
    profile.variants[index] = std::move(variant);
    unsaved_ = true;
    publish(profile);
  }

  void saveSoon() {
    if (!std::exchange(saveQueued_, true)) source_.inBackground([this] { save(); });
  }

  void save() {
    const std::scoped_lock writing(saveMutex_);
    std::unique_lock lock(mutex_);
    saveQueued_ = false;
    if (!std::exchange(unsaved_, false)) return;
    const std::vector<Record> records = profiles_.records();
    lock.unlock();
    writeRecords(kernel_.key, records);
  }

  void describe(const Profile& profile, const Search::Result& result) const {
    const auto name = [&](Search::Index index) {
      return index == Search::kGeneric ? "generic" : toString(profile.search[index].plan);
    };
    const Size3& global = profile.facts.range.global;
    printLine(std::format("{} over {}x{}x{}: {} {:.1f} µs {} {} {:.1f} µs", kernel_.info.name,
                          global[0], global[1], global[2], name(result.challenger),
                          result.challengerNanoseconds / 1e3,
                          result.challengerWon ? "replaces" : "loses to", name(result.champion),
                          result.championNanoseconds / 1e3));
  }

  const TunedKernel kernel_;
  VariantSource& source_;
  const Settings settings_;
  std::mutex saveMutex_;  // Keeps an older record from overwriting a newer one.
  std::mutex mutex_;
  Profiles profiles_;
  std::uint32_t variants_ = 0;
  bool unsaved_ = false;
  bool saveQueued_ = false;
};

// For tests: each launch waits for a variant, which is neither timed nor remembered.
class EagerTuner final : public Tuner {
 public:
  EagerTuner(const TunedKernel& kernel, VariantSource& source, const Settings& settings)
      : kernel_(kernel), source_(source), settings_(settings) {
    kernel_.multiprocessors = 0;  // So that small launches are reshaped as large ones are.
  }

  Choice choose(const Launch& launch, const Size3& local,
                std::uint64_t /*commandsAhead*/) override {
    const Observation seen(kernel_, launch, local);
    if (!seen.narrowIds) return {};
    const std::scoped_lock lock(mutex_);
    Profile* profile = profiles_.admit(kernel_, seen);
    if (profile == nullptr) return {};
    std::shared_ptr<const Variant>& variant = profile->variants.back();
    if (profile->id == built_) {
      ++built_;
      const Plan plan = settings_.plan.value_or(firstPlans(kernel_, profile->facts.range).front());
      variant = buildVariant(kernel_, source_, profile->facts, plan, settings_.logs);
      if (variant == nullptr && plan.groups != 0) {  // Its barriers do not allow that.
        variant = buildVariant(kernel_, source_, profile->facts, {}, settings_.logs);
      }
    }
    return {variant != nullptr && canRun(*variant, seen) ? variant.get() : nullptr};
  }

  Choice reconsider(std::uint32_t /*provisional*/, const Launch& /*launch*/,
                    const Size3& /*local*/) override {
    return {};
  }
  void report(std::uint64_t /*trial*/, std::uint64_t /*nanoseconds*/) override {}

 private:
  TunedKernel kernel_;
  VariantSource& source_;
  Settings settings_;
  std::size_t built_ = 0;
  std::mutex mutex_;
  Profiles profiles_;
};

}  // namespace
}  // namespace tuning

std::unique_ptr<Tuner> createTuner(const TunedKernel& kernel, VariantSource& source) {
  const tuning::Settings settings = tuning::readSettings();
  if (settings.mode == tuning::Mode::Off) return nullptr;
  if (settings.mode == tuning::Mode::Always) {
    return std::make_unique<tuning::EagerTuner>(kernel, source, settings);
  }
  return std::make_unique<tuning::MeasuringTuner>(kernel, source, settings);
}

}  // namespace cuttle
