#include "runtime/execute/gpu/Contest.h"

#include <gtest/gtest.h>

namespace parloop::runtime {

/// How often each rival runs in so many launches.
static std::vector<unsigned> play(const std::vector<double> &Seconds, unsigned Launches) {
  Contest Timing(Seconds.size());
  std::vector<unsigned> Runs(Seconds.size());
  for (; Launches != 0; --Launches) {
    Contest::Turn Next = Timing.next();
    ++Runs[Next.Rival];
    if (Next.IsTimed)
      Timing.report(Next, Seconds[Next.Rival]);
  }
  return Runs;
}

TEST(Contest, SettlesOnTheQuickest) {
  std::vector<unsigned> Runs = play({0.02, 0.03, 0.01}, 1000);
  EXPECT_EQ(Runs[1], 2U);
  EXPECT_GT(Runs[2], 900U);
}

TEST(Contest, KeepsTheGuessAgainstNoise) { EXPECT_EQ(play({0.0100, 0.0099}, 1000)[1], 2U); }

TEST(Contest, BuildsNoRivalForALoopThatTakesLittleTime) {
  EXPECT_EQ(play({0.001, 0.0001}, 100)[1], 0U);
  EXPECT_EQ(play({1e-5, 1e-6}, 1'000'000)[1], 0U);
}

} // namespace parloop::runtime
