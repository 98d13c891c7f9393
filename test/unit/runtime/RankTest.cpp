#include "runtime/support/Rank.h"
#include "FakeDevice.h"

#include <cstdlib>

namespace parloop::runtime::test {

static Rank rankWith(std::initializer_list<std::pair<const char *, const char *>> Variables) {
  for (auto [Name, Value] : Variables)
    setenv(Name, Value, 1);
  Rank Own = Rank::read();
  for (auto [Name, Value] : Variables)
    unsetenv(Name);
  return Own;
}

TEST(Rank, FindsItsNodeInSlurmsList) {
  for (auto [Node, Tasks] : {std::pair{"0", 4U}, {"1", 4U}, {"2", 3U}, {"3", 8U}}) {
    Rank Own = rankWith({{"SLURM_PROCID", "5"},
                         {"SLURM_LOCALID", "1"},
                         {"SLURM_NODEID", Node},
                         {"SLURM_STEP_TASKS_PER_NODE", "4(x2),3,8(x12)"}});
    EXPECT_EQ(Own.LocalCount, Tasks);
    EXPECT_EQ(Own.LocalIndex, 1U);
    EXPECT_EQ(Own.ownFile("out.d/profile"), "out.d/profile.5");
  }
}

TEST(Rank, PrefersMpirunToTheJobAroundIt) {
  Rank Own = rankWith({{"SLURM_PROCID", "0"},
                       {"SLURM_LOCALID", "0"},
                       {"OMPI_COMM_WORLD_RANK", "6"},
                       {"OMPI_COMM_WORLD_LOCAL_RANK", "2"},
                       {"OMPI_COMM_WORLD_LOCAL_SIZE", "4"}});
  EXPECT_EQ(Own.LocalIndex, 2U);
  EXPECT_EQ(Own.LocalCount, 4U);
  EXPECT_EQ(Own.ownFile("p.json"), "p.6.json");
  EXPECT_EQ(Own.ownFile("%p.json"), "%p.json");
}

TEST(Rank, IsAloneInABatchScript) {
  Rank Own = rankWith({{"SLURM_PROCID", "0"}, {"SLURM_LOCALID", "0"}, {"SLURM_NTASKS", "8"}});
  EXPECT_EQ(Own.LocalCount, 1U);
  EXPECT_EQ(Own.ownFile("p.json"), "p.json");
}

TEST(Rank, TakesItsShareOfTheProcessors) {
  unsigned All = cpu::usableProcessors(1);
  EXPECT_LE(cpu::usableProcessors(2), std::max(All / 2, 1U));
  EXPECT_EQ(cpu::usableProcessors(10000), 1U);
}

TEST_F(FakeDeviceTest, EachRankTakesTheNextGpu) {
  Cuda.Count = 3;
  Chosen.Devices = {.Rank = 4, .Ranks = 6};
  Chosen.Log = LogLevel::Launches;
  for (auto [Asked, Got] :
       {std::pair{"auto", "cuda:1"}, {"cuda", "cuda:1"}, {"cuda:0", "cuda:0"}}) {
    Instance.reset();
    Thread = nullptr;
    Lines.clear();
    Chosen.Device = parseDevice(Asked);
    TestLoop Empty(100);
    EXPECT_TRUE(launch(Empty));
    EXPECT_TRUE(saidOnly(concat("launch: ", Got)));
  }
}

} // namespace parloop::runtime::test
