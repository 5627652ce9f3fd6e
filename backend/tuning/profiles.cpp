#include "tuning/profiles.h"

#include <algorithm>

namespace cuttle::tuning {
namespace {

constexpr std::size_t kMostProfiles = 96;
// Two sets of scalars may alternate for good. A third shows that they keep changing.
constexpr std::size_t kMostExactSiblings = 2;

bool isSteady(const Profile* profile) { return profile->facts.range.steady; }

}  // namespace

Profile* Profiles::match(const Observation& seen) const {
  for (const auto& slot : published_) {
    Profile* profile = slot.load(std::memory_order_acquire);
    if (profile == nullptr) break;
    if (!profile->facts.holdFor(seen)) continue;
    if (!profile->used.load(std::memory_order_relaxed)) profile->used = true;
    return profile;
  }
  return nullptr;
}

Profile* Profiles::admit(const TunedKernel& kernel, const Observation& seen) {
  if (Profile* profile = match(seen)) return profile;
  if (all_.size() >= kMostProfiles) return nullptr;

  Record record{Facts::of(kernel, seen), Search(true)};
  std::vector<Profile*> siblings = active_;
  std::erase_if(siblings, [&](const Profile* other) { return !other->facts.resemble(seen); });
  if (siblings.size() >= kMostExactSiblings || !std::ranges::all_of(siblings, isSteady)) {
    record.search = Search(false);
    for (Profile* sibling : siblings) {
      record.facts.widen(kernel.info, sibling->facts);
      record.search.inherit(sibling->search);
      // One with a proven variant goes on serving its own launches.
      if (sibling->search.champion() == Search::kGeneric) std::erase(active_, sibling);
    }
  }
  Profile& profile = add(std::move(record));
  profile.used = true;
  return &profile;
}

Profile& Profiles::add(Record record) {
  if (active_.size() == kMostActive) {
    active_.erase(std::ranges::min_element(active_, {}, [](const Profile* profile) {
      return std::pair(profile->used.load(), profile->search.gpuNanoseconds());
    }));
  }
  Profile& profile = *all_.emplace_back(std::make_unique<Profile>(std::move(record), all_.size()));
  active_.push_back(&profile);
  // A reader that sees this half done at worst misses, and then asks again under the lock.
  for (std::size_t slot = 0; slot < kMostActive; ++slot) {
    published_[slot].store(slot < active_.size() ? active_[slot] : nullptr,
                           std::memory_order_release);
  }
  return profile;
}

bool Profiles::isActive(const Profile& profile) const {
  return std::ranges::contains(active_, &profile);
}

Profile* Profiles::heaviest() const {
  if (active_.empty()) return nullptr;
  return std::ranges::max(active_, {},
                          [](const Profile* profile) { return profile->search.gpuNanoseconds(); });
}

std::vector<Record> Profiles::records() const {
  std::vector<Record> records;
  records.reserve(active_.size());
  for (const Profile* profile : active_) records.push_back({profile->facts, profile->search});
  return records;
}

}  // namespace cuttle::tuning
