#pragma once

// Deciding from a few noisy times whether one piece of code is faster than another.

#include <array>
#include <cstdint>
#include <span>

namespace cuttle::tuning {

struct Sample {
  float nanoseconds = 0;
  float items = 1;
};

// The latest times of one piece of code.
class Samples {
 public:
  static constexpr std::uint32_t kCapacity = 12;

  void add(Sample sample);
  void keepLatest(std::uint32_t count);
  [[nodiscard]] std::span<const Sample> all() const { return {samples_.data(), count_}; }
  [[nodiscard]] std::uint32_t count() const { return count_; }
  // The lower median, since noise only adds time. 0 without samples.
  [[nodiscard]] float typical() const;

 private:
  std::array<Sample, kCapacity> samples_{};
  std::uint32_t count_ = 0;
};

enum class Verdict { Open, ChampionStays, ChallengerWins };

// A large difference is believed after few launches, a small one after more. Launches that are not
// `steady` may differ in their work, and need more still.
Verdict judge(const Samples& champion, const Samples& challenger, bool steady);

}  // namespace cuttle::tuning
