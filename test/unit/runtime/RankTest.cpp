#include "runtime/support/Rank.h"
#include "FakeDevice.h"

#include <cstdlib>
#include <spawn.h>
#include <sys/wait.h>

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

TEST(Rank, SharesTheProcessorsOnlyWithRanksThatExist) {
  Rank Own = {.Count = 8, .LocalCount = 8, .Variable = "PARLOOP_TEST_RANK"};
  unsigned All = Processors().usable();
  EXPECT_EQ(Processors({.Job = Own}).usable(), All);

  // A wrapper script and its program are one rank.
  pid_t Others[3];
  for (pid_t &Other : Others) {
    std::string Variable = concat(Own.Variable, "=", &Other == Others ? 0 : 5);
    const char *Arguments[] = {"sleep", "60", nullptr}, *Variables[] = {Variable.c_str(), nullptr};
    ASSERT_EQ(posix_spawnp(&Other, "sleep", nullptr, nullptr, const_cast<char **>(Arguments),
                           const_cast<char **>(Variables)),
              0);
    while (readFile(concat("/proc/", Other, "/environ")).find(Variable) == std::string::npos)
      sched_yield();
  }
  EXPECT_EQ(Own.findNeighbours(Processors().allowed()).Sharing, 2U);
  EXPECT_LE(Processors({.Job = Own}).usable(), std::max(All / 2, 1U));
  for (pid_t Other : Others) {
    kill(Other, SIGKILL);
    waitpid(Other, nullptr, 0);
  }
}

TEST_F(FakeDeviceTest, EachRankTakesTheNextGpu) {
  Cuda.Count = 3;
  Chosen.Cpu.Job = {.LocalIndex = 4, .LocalCount = 6};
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
