#include "tuning/duel.h"

#include <algorithm>

namespace cuttle::tuning {
namespace {

// How much faster a launch must be to count as faster.
struct Margin {
  float factor = 1;
  float nanoseconds = 0;
};

constexpr Margin kBeyondDoubt{1.5F, 100'000};  // More than a first launch or a late host adds.
constexpr Margin kClear{1.1F};
constexpr Margin kWorthHaving{1.015F};
constexpr float kConvincingShare = 0.7F;

// The share of all pairs of launches in which a's is faster. Time may or may not follow the number
// of work-items, so a smaller launch must also be faster for each of them.
float shareFaster(const Samples& a, const Samples& b, Margin margin) {
  float wins = 0;
  for (const Sample& ours : a.all()) {
    for (const Sample& theirs : b.all()) {
      const float scaled = ours.nanoseconds * std::max(1.0F, theirs.items / ours.items);
      if (scaled * margin.factor + margin.nanoseconds < theirs.nanoseconds) ++wins;
    }
  }
  return wins / static_cast<float>(a.count() * b.count());
}

}  // namespace

void Samples::add(Sample sample) {
  keepLatest(kCapacity - 1);
  samples_[count_++] = sample;
}

void Samples::keepLatest(std::uint32_t count) {
  if (count >= count_) return;
  std::shift_left(samples_.begin(), samples_.begin() + count_, count_ - count);
  count_ = count;
}

float Samples::typical() const {
  if (count_ == 0) return 0;
  std::array<float, kCapacity> times{};
  std::ranges::transform(all(), times.begin(), &Sample::nanoseconds);
  const auto middle = times.begin() + (count_ - 1) / 2;
  std::nth_element(times.begin(), middle, times.begin() + count_);
  return *middle;
}

Verdict judge(const Samples& champion, const Samples& challenger, bool steady) {
  const std::uint32_t pairs = std::min(champion.count(), challenger.count());
  if (pairs >= (steady ? 4 : Samples::kCapacity)) {
    return shareFaster(challenger, champion, kWorthHaving) >= kConvincingShare
               ? Verdict::ChallengerWins
               : Verdict::ChampionStays;
  }
  if (pairs < (steady ? 1 : 4)) return Verdict::Open;
  const Margin margin = pairs == 1 ? kBeyondDoubt : kClear;
  if (shareFaster(challenger, champion, margin) == 1) return Verdict::ChallengerWins;
  if (shareFaster(champion, challenger, margin) == 1) return Verdict::ChampionStays;
  return Verdict::Open;
}

}  // namespace cuttle::tuning
