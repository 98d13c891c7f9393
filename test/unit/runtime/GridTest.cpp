#include "runtime/execute/gpu/Grid.h"

#include <bit>
#include <gtest/gtest.h>

namespace parloop::runtime {

namespace {

/// A nest with one 4-byte access for each list of strides, on a large GPU.
struct Nest {
  Nest(std::vector<std::uint64_t> Counts, const std::vector<std::array<std::int64_t, 3>> &Strides)
      : Counts(std::move(Counts)) {
    for (abi::NodeId Level = 0; Level < this->Counts.size(); ++Level)
      Plan.Grid.push_back(Level);
    for (const auto &Each : Strides) {
      Plan.Accesses.emplace_back().Size = 4;
      Found.Footprints.emplace_back().GridStrides = Each;
      Found.Footprints.back().Hull = {0, 4};
    }
    Found.Independent = {true, true, true};
  }

  Grid grid() const {
    abi::GridRule Rule;
    std::vector<std::uint64_t> Spread = Counts;
    for (std::uint32_t Level = 0; Level < Counts.size(); ++Level) {
      Rule.Extents.push_back({.HasMarked = Level == 0, .GridLevel = Level});
      Spread[Level] = Found.Independent[Level] ? std::max<std::uint64_t>(Counts[Level], 1) : 0;
    }
    return chooseSpreadGrid(Plan, Rule, Spread, Found, Info, {.SubGroupWidth = 32});
  }
  std::string text() const { return describeGrid(grid()); }

  std::vector<std::uint64_t> Counts;
  abi::Plan Plan;
  Findings Found;
  DeviceInfo Info = {"", true, 132};
};

} // namespace

TEST(Grid, GivesAThreadOneIterationUpToALimit) {
  EXPECT_EQ(Nest({1 << 20}, {{4}}).text(), "4096 groups of 256");
  EXPECT_EQ(Nest({1ULL << 40}, {{0}}).text(), "4194304 groups of 256");
}

TEST(Grid, JustFillsTheDeviceForAReduction) {
  Nest Sum({1 << 26}, {{4}});
  Sum.Plan.Scratch = {{.BytesPerGroup = 8}};
  EXPECT_EQ(Sum.text(), "1056 groups of 256");
}

TEST(Grid, PutsAWarpAlongTheUnitStride) {
  EXPECT_EQ(Nest({4096, 4096}, {{16384, 4}}).text(), "64x1024 groups of 64x4");
  EXPECT_EQ(Nest({4096, 4096}, {{4, 16384}}).grid().Shape[0], 1U);
  EXPECT_EQ(Nest({1 << 20, 3}, {{12, 4}}).grid().Shape[0], 4U);
  EXPECT_GE(Nest({4096, 4096}, {{16384, 0}, {0, 4}, {16384, 4}}).grid().Shape[0], 32U);
}

TEST(Grid, KeepsEveryLimit) {
  const std::uint64_t Counts[] = {0, 1, 3, 1000, 1 << 22, UINT64_MAX};
  for (unsigned Case = 0; Case < 5 * 6 * 6 * 16; ++Case) {
    unsigned Rest = Case / 16;
    Nest N({Counts[1 + Rest / 36], Counts[Rest / 6 % 6], Counts[Rest % 6]}, {{4, 400, 40000}});
    N.Info.IsGpu = Case & 1;
    N.Plan.Scratch = {{.BytesPerGroup = Case & 2}};
    N.Found.Independent = {true, (Case & 4) != 0, (Case & 8) != 0};
    Grid G = N.grid();
    std::uint64_t Threads = G.Shape[0] * G.Shape[1] * G.Shape[2];
    ASSERT_TRUE(std::has_single_bit(Threads) && Threads <= abi::MaxGroupSize) << N.text();
    ASSERT_LE(G.groupCount() * Threads, 1U << 30) << N.text();
    for (unsigned D = 0; D < 3; ++D) {
      ASSERT_TRUE(G.Groups[D] >= 1 && G.Groups[D] <= N.Info.MaxGroups[D]) << N.text();
      ASSERT_LE(G.Shape[D], N.Info.MaxShape[D]) << N.text();
      ASSERT_TRUE(N.Found.Independent[2 - D] || G.Groups[D] * G.Shape[D] == 1) << N.text();
    }
  }
}

} // namespace parloop::runtime
