#include <cuttle/occupancy.h>
#include <gtest/gtest.h>

namespace cuttle::tool {
namespace {

TEST(Occupancy, NamesWhatLimitsIt) {
  const auto on90 = [](std::uint32_t registers, std::uint32_t shared, std::uint32_t group) {
    const Occupancy found = occupancyOf(multiprocessorOf(90), registers, shared, group);
    return std::tuple(found.groupSize, found.percent, std::string(found.limit));
  };
  EXPECT_EQ(on90(32, 0, 256), std::tuple(256, 100, "nothing"));
  EXPECT_EQ(on90(33, 0, 256), std::tuple(256, 75, "registers"));
  EXPECT_EQ(on90(32, 100 << 10, 256), std::tuple(256, 25, "local memory"));
  EXPECT_EQ(on90(32, 0, 32), std::tuple(32, 50, "group size"));
  EXPECT_EQ(on90(32, 0, 768), std::tuple(768, 75, "group size"));
  EXPECT_EQ(on90(16, 0, 0), std::tuple(64, 100, "nothing"));
}

}  // namespace
}  // namespace cuttle::tool
