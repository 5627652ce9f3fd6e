#include <algorithm>
#include <format>
#include <functional>
#include <numeric>

#include "builtins/builtin_test.h"

namespace cuttle::test {
namespace {

constexpr std::size_t kWarp = 32;

// A collective's result for one work-item: the fold of those in its group that it covers.
struct CollectiveCase {
  std::string expression;
  std::string_view operation;
  std::function<bool(std::size_t self, std::size_t other)> covers;
};

template <typename T>
T foldOf(std::string_view operation, const std::vector<T>& values) {
  const T top =
      kIsFloating<T> ? T(std::numeric_limits<double>::infinity()) : std::numeric_limits<T>::max();
  const T bottom = kIsFloating<T> ? T(-top) : std::numeric_limits<T>::min();
  if (operation == "min") return values.empty() ? top : std::ranges::min(values);
  if (operation == "max") return values.empty() ? bottom : std::ranges::max(values);
  return std::accumulate(values.begin(), values.end(), T(0));
}

// Reductions and scans over runs of `span` work-items, of which `isActive` take part.
void addCollectives(std::vector<CollectiveCase>& cases, const std::string& pattern,
                    std::size_t span, const std::function<bool(std::size_t)>& isActive) {
  const auto add = [&](const char* kind, auto inOrder) {
    for (const char* operation : {"add", "min", "max"}) {
      cases.push_back({std::vformat(pattern, std::make_format_args(kind, operation)), operation,
                       [=](std::size_t self, std::size_t other) {
                         if (!isActive(self)) return self == other;
                         return isActive(other) && self / span == other / span &&
                                inOrder(other, self);
                       }});
    }
  };
  add("reduce", [](std::size_t, std::size_t) { return true; });
  if (span < kWarp) return;
  add("scan_inclusive", std::less_equal());
  add("scan_exclusive", std::less());
}

class CollectiveTest : public BuiltinTest {
 protected:
  template <typename T>
  void expectFolds(const std::vector<CollectiveCase>& cases,
                   std::initializer_list<std::size_t> sizes) {
    std::vector<std::string> expressions;
    expressions.reserve(cases.size());
    for (const CollectiveCase& test : cases) expressions.push_back(test.expression);
    for (const std::size_t size : sizes) {
      groupSize = size;
      // Small integers, whose sums are exact in any order and type.
      std::vector<T> values;
      for (const std::uint8_t bits : randomBits<std::uint8_t>(size, 1))
        values.push_back(T(bits % 13 - 6));
      const auto results = evaluateAll<T>(expressions, values);
      for (std::size_t row = 0; row < cases.size(); ++row) {
        for (std::size_t self = 0; self < size; ++self) {
          std::vector<T> covered;
          for (std::size_t other = 0; other < size; ++other) {
            if (cases[row].covers(self, other)) covered.push_back(values[other]);
          }
          ASSERT_EQ(static_cast<long double>(results[row][self]),
                    static_cast<long double>(foldOf(cases[row].operation, covered)))
              << expressions[row] << " in work-item " << self << " of " << size;
        }
      }
    }
  }

  // Each condition holds in every work-item of a group with a partial last sub-group.
  void expectEverywhere(const std::vector<std::string>& conditions) {
    groupSize = 44;
    std::vector<int> ids(groupSize);
    std::iota(ids.begin(), ids.end(), 0);
    const auto verdicts = evaluateAll<int>(conditions, ids);
    for (std::size_t row = 0; row < conditions.size(); ++row) {
      EXPECT_THAT(verdicts[row], ::testing::Each(1)) << conditions[row];
    }
  }
};

bool everyWorkItem(std::size_t /*id*/) { return true; }
bool twoInThree(std::size_t id) { return id % 3 != 0; }

TEST_F(CollectiveTest, SubGroupsFoldWholeAndPartialWarps) {
  std::vector<CollectiveCase> cases;
  addCollectives(cases, "sub_group_{}_{}(a)", kWarp, everyWorkItem);
  forTypes<std::int8_t, std::uint16_t, std::int32_t, std::uint64_t, Half, float, double>(
      [&]<typename T>(T) { expectFolds<T>(cases, {64, 45}); });
}

TEST_F(CollectiveTest, SubGroupsFoldOnlyTheActiveWorkItems) {
  std::vector<CollectiveCase> cases;
  addCollectives(cases, "sub_group_non_uniform_{}_{}(a)", kWarp, everyWorkItem);
  addCollectives(cases, "id % 3 ? sub_group_non_uniform_{}_{}(a) : a", kWarp, twoInThree);
  addCollectives(cases, "sub_group_clustered_{}_{}(a, 8)", 8, everyWorkItem);
  addCollectives(cases, "id % 3 ? sub_group_clustered_{}_{}(a, 4) : a", 4, twoInThree);
  forTypes<std::int16_t, std::uint32_t, double>(
      [&]<typename T>(T) { expectFolds<T>(cases, {45}); });
}

TEST_F(CollectiveTest, WorkGroupsFoldAtEverySize) {
  std::vector<CollectiveCase> cases;
  addCollectives(cases, "work_group_{}_{}(a)", 1024, everyWorkItem);
  forTypes<std::int32_t, std::uint64_t, float>(
      [&]<typename T>(T) { expectFolds<T>(cases, {1, 64, 97, 288}); });
}

TEST_F(CollectiveTest, SubGroupsAreWarps) {
  expectEverywhere({
      "get_sub_group_id() == a / 32 && get_sub_group_local_id() == a % 32",
      "get_sub_group_size() == (a < 32 ? 32 : 12) && get_max_sub_group_size() == 32",
      "get_num_sub_groups() == 2 && get_enqueued_num_sub_groups() == 2",
      "get_sub_group_eq_mask().x == 1U << a && get_sub_group_lt_mask().x == (1U << a) - 1",
      "get_sub_group_ge_mask().x == ~0U << a && get_sub_group_gt_mask().x == ~1U << a",
  });
}

TEST_F(CollectiveTest, VotesCountTheActiveWorkItems) {
  expectEverywhere({
      "sub_group_all(a < 40) == (a < 32)",
      "sub_group_any(a == 40) == (a >= 32)",
      "work_group_all(a < 44) & !work_group_all(a < 43) & work_group_any(a == 43)",
      "a % 32 < 3 || sub_group_elect() == (a % 32 == 3)",
      "a % 2 || sub_group_non_uniform_all_equal(a % 2 + 0.5)",
      "a % 2 || sub_group_ballot(a % 4 == 0).x == (a < 32 ? 0x11111111 : 0x111)",
      "sub_group_ballot_exclusive_scan(sub_group_ballot(a % 2)) == a % 32 / 2",
      "sub_group_ballot_find_msb(sub_group_ballot(1)) == (a < 32 ? 31 : 11)",
      "a % 2 || sub_group_non_uniform_scan_inclusive_logical_xor(7) == (a % 4 == 0)",
      "sub_group_clustered_reduce_logical_and(a != 5, 4) == (a / 4 != 1)",
      "sub_group_non_uniform_reduce_or(1UL << a % 32) == (a < 32 ? UINT_MAX : 0xfff)",
  });
}

TEST_F(CollectiveTest, ShufflesMoveWholeValues) {
  expectEverywhere({
      "all(sub_group_broadcast((double3)(a % 32, -(a % 32), 1), 5) == (double3)(5, -5, 1))",
      "sub_group_shuffle_xor(a + 0x100000000L, 3) == (a ^ 3) + 0x100000000L",
      "(sub_group_shuffle_up((char)-a, 2) == 2 - a) | (a % 32 < 2)",
      "(sub_group_shuffle_down((half)a, 1) == a + 1) | (a == 31) | (a == 43)",
      "(sub_group_rotate(a, 30) == (a + 30) % 32) | (a >= 32)",
      "sub_group_clustered_rotate(a, 1, 4) == a / 4 * 4 + (a + 1) % 4",
      "a % 32 < 3 || sub_group_broadcast_first(a) == a / 32 * 32 + 3",
      "work_group_broadcast(a * 2.0f, 41) + work_group_broadcast(a * 2.0f, 1) == 84",
  });
}

TEST_F(CollectiveTest, ClocksNeverRunBackwards) {
  expectEverywhere({
      "({ ulong first = clock_read_device(); first != 0 && first <= clock_read_device(); })",
      "({ ulong first = clock_read_work_group(); first <= as_ulong(clock_read_hilo_work_group()); "
      "})",
  });
}

}  // namespace
}  // namespace cuttle::test
