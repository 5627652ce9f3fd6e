#pragma once

// Sorts a kernel's launches into a few kinds, each with its own facts and its own search.

#include <array>
#include <atomic>
#include <limits>
#include <memory>
#include <vector>

#include "tuning/record.h"

namespace cuttle::tuning {

// Its facts never change: when they prove too narrow, a wider profile takes its place.
class Profile : public Record {
 public:
  static constexpr std::uint32_t kForever = std::numeric_limits<std::uint32_t>::max();

  Profile(Record record, std::uint8_t id) : Record(std::move(record)), id(id) {}

  // The next launches run `best`, unseen by the search.
  void rest(std::uint32_t launches) { resting_.store(launches, std::memory_order_release); }
  bool takeRest() {
    std::uint32_t left = resting_.load(std::memory_order_acquire);
    // A count that is lost to a race only makes the rest longer.
    if (left != 0 && left != kForever) resting_.compare_exchange_weak(left, left - 1);
    return left != 0;
  }

  const std::uint8_t id;
  std::atomic<bool> used = false;  // By this process.
  std::uint32_t reports = 0;
  std::array<std::shared_ptr<const Variant>, Search::kCapacity> variants;
  std::atomic<const Variant*> best = nullptr;

 private:
  std::atomic<std::uint32_t> resting_ = 0;
};

// Only match() is thread-safe. A profile lives as long as this object, active or not.
class Profiles {
 public:
  [[nodiscard]] Profile* match(const Observation& seen) const;
  // The profile that matches, new if need be. Null once too many have been made.
  Profile* admit(const TunedKernel& kernel, const Observation& seen);
  Profile& add(Record record);

  Profile& operator[](std::size_t id) const { return *all_[id]; }
  [[nodiscard]] bool isActive(const Profile& profile) const;
  // The active one that has used the most GPU time, or null.
  [[nodiscard]] Profile* heaviest() const;
  [[nodiscard]] std::vector<Record> records() const;

 private:
  static constexpr std::size_t kMostActive = 12;

  std::vector<std::unique_ptr<Profile>> all_;
  std::vector<Profile*> active_;  // Oldest first, and so narrowest first.
  std::array<std::atomic<Profile*>, kMostActive> published_{};
};

}  // namespace cuttle::tuning
