#include "chain_lengths.h"

#include <gtest/gtest.h>

#include <bit>
#include <random>

namespace cuttle::test {
namespace {

std::size_t earnedGraphs(const ChainLengths& lengths) {
  std::size_t earned = 0;
  for (std::size_t run = kLongestReadyChain + 1; run <= kLongestChain; ++run) {
    if (!std::has_single_bit(run) && lengths.firstPiece(run) == run) ++earned;
  }
  return earned;
}

void noteRandomRuns(ChainLengths& lengths, std::size_t longest) {
  std::mt19937 random(longest);
  for (int run = 0; run < 200'000; ++run) lengths.note(1 + random() % longest);
}

TEST(ChainLengths, NewOnesAreMadeOfPowersOfTwoThatGrowWithTheTraffic) {
  ChainLengths lengths;
  lengths.note(250);
  EXPECT_EQ(lengths.firstPiece(3), 3);
  EXPECT_EQ(lengths.firstPiece(13), 8);
  EXPECT_EQ(lengths.firstPiece(250), 16);
  lengths.note(10'000);
  EXPECT_EQ(lengths.firstPiece(51), 32);
  EXPECT_EQ(lengths.firstPiece(1000), kLongestChain);
}

TEST(ChainLengths, ChanceEarnsFewGraphs) {
  for (const std::size_t longest : {33, 128}) {
    ChainLengths lengths;
    noteRandomRuns(lengths, longest);
    EXPECT_LE(earnedGraphs(lengths), 4) << longest;
  }
}

TEST(ChainLengths, ARhythmEarnsItsGraphsWhateverCameBefore) {
  ChainLengths lengths;
  noteRandomRuns(lengths, 12);
  for (int step = 0; step < 40; ++step) {
    for (const std::size_t run : {31, 21, 200}) lengths.note(run);
  }
  for (const std::size_t run : {31, 21, 200}) EXPECT_EQ(lengths.firstPiece(run), run);
  lengths.forget(21);
  EXPECT_EQ(lengths.firstPiece(21), 16);
}

}  // namespace
}  // namespace cuttle::test
