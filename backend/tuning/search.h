#pragma once

// The search for the fastest code for one kind of launch. A champion, at first the generic code,
// meets one challenger at a time on the program's own launches. It knows no threads, and is plain
// data, so that it can go on in another process.

#include <array>
#include <cstdint>
#include <optional>

#include "tuning/duel.h"
#include "tuning/plans.h"

namespace cuttle::tuning {

class Search {
 public:
  using Index = std::uint32_t;
  static constexpr Index kGeneric = 0;
  static constexpr Index kCapacity = 15;  // The generic code and the variants.

  enum class Stage : std::uint8_t { Proposed, Building, Ready, Out };

  struct Contender {
    Plan plan;
    Stage stage = Stage::Proposed;
    std::uint32_t unreported = 0;  // Timed launches in flight.
    Samples times;
  };

  struct Turn {
    Index contender = kGeneric;
    bool timed = false;
  };

  struct Result {
    Index champion;
    Index challenger;
    float championNanoseconds;
    float challengerNanoseconds;
    bool challengerWon;
  };

  explicit Search(bool steady = true) : steady_(steady) {
    contenders_[kGeneric].stage = Stage::Ready;
  }

  // Takes over the launches and the best plan of a search whose facts proved too narrow.
  void inherit(const Search& narrower);
  // Prepares a search that another process saved. The caller loads the contenders that are ready.
  void resume();

  // Counts a launch, and says what runs it.
  Turn nextTurn();
  std::optional<Result> record(Index contender, Sample sample);
  // Withdraws a timed turn that its contender cannot take.
  void forfeit(Index contender);

  // A contender that GPU time has paid for, which the caller must build.
  std::optional<Index> nextToBuild(const TunedKernel& kernel, const RangeFacts& range);
  void built(Index contender, bool succeeded);

  // Launches are too short for any code to shorten them.
  [[nodiscard]] bool isNegligible() const;
  // There is nothing left to try.
  [[nodiscard]] bool isFinished() const {
    return exhausted_ && !find(Stage::Proposed, Stage::Ready);
  }
  [[nodiscard]] bool hasContenders() const {
    return find(Stage::Building, Stage::Ready).has_value();
  }
  // The next launch would run the generic code.
  [[nodiscard]] bool lacksVariants() const { return champion_ == kGeneric && !hasContenders(); }
  // Whether a launch behind so many commands is far enough off for a compile to finish first.
  [[nodiscard]] bool mayImproveAfter(std::uint64_t commands) const;
  // Of the next launch; a guess until one has been timed.
  [[nodiscard]] float expectedNanoseconds() const;
  // Asks for new times of launches that were negligible, since their work may have grown.
  void remeasure();

  [[nodiscard]] Index champion() const { return champion_; }
  [[nodiscard]] const Contender& operator[](Index index) const { return contenders_[index]; }
  // What its launches would have taken on the generic code.
  [[nodiscard]] double gpuNanoseconds() const;

 private:
  [[nodiscard]] Index affordableVariants() const;
  // The first contender other than the champion whose stage is in a range.
  [[nodiscard]] std::optional<Index> find(Stage first, Stage last) const;
  [[nodiscard]] std::uint32_t trials(Index index) const;
  [[nodiscard]] Index nextInDuel() const;
  std::optional<Plan> nextPlan(const TunedKernel& kernel, const RangeFacts& range);

  std::array<Contender, kCapacity> contenders_{};
  Index count_ = 1;
  Index champion_ = kGeneric;
  std::optional<Index> challenger_;
  std::optional<Plan> inherited_;
  std::uint64_t launches_ = 0;
  std::uint32_t earlierRuns_ = 0;
  std::uint32_t genericReports_ = 0;
  float genericNanoseconds_ = 0;
  bool steady_;
  bool awaitsVerdicts_ = false;  // The next plans depend on how those in hand fare.
  bool exhausted_ = false;
};

}  // namespace cuttle::tuning
