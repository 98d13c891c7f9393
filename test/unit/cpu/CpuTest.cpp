#include "runtime/dispatch/Settings.h"
#include "runtime/execute/cpu/Partition.h"
#include "runtime/support/Errors.h"
#include "runtime/support/ThreadPool.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <gtest/gtest.h>
#include <random>
#include <thread>

namespace parloop::runtime::cpu {
namespace {

TEST(ThreadPool, RunsEachChunkOnce) {
  for (bool Spins : {false, true}) {
    ThreadPool Threads(5, Spins);
    for (unsigned Round = 0; Round < 2000; ++Round) {
      unsigned Sharers = 1 + Round % 7;
      std::vector<unsigned> Runs(Round % 40), By(Runs.size());
      Threads.share(Sharers, Runs.size(), [&](unsigned Thread, std::uint64_t Chunk) {
        ++Runs[Chunk];
        By[Chunk] = Thread;
      });
      ASSERT_EQ(Runs, std::vector(Runs.size(), 1U));
      ASSERT_TRUE(std::ranges::all_of(By, [&](unsigned T) { return T < std::min(Sharers, 5U); }));
    }
  }
}

// Each chunk waits for all the others, so this ends only if every thread takes one.
TEST(ThreadPool, WakesEveryThread) {
  ThreadPool Threads(6, true);
  for (int Round = 0; Round < 5; ++Round) {
    std::atomic<unsigned> Arrived = 0;
    Threads.share(6, 6, [&](unsigned, std::uint64_t) {
      for (++Arrived; Arrived < 6;)
        std::this_thread::yield();
    });
    EXPECT_EQ(Threads.started(), 6U);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

TEST(Partition, CoversTheGridOnceInTilesThatFit) {
  static std::vector<unsigned> Visits;
  static std::array<abi::NativeLevel, 3> Levels;
  static constexpr std::uint64_t Side = 24;
  std::mt19937 Random(1);
  for (int Round = 0; Round < 300; ++Round) {
    std::array<std::uint64_t, 3> Counts = {1 + Random() % Side, Random() % Side, Random() % Side};
    for (abi::NativeLevel &Level : Levels)
      Level = {true, true, static_cast<unsigned>(Random() % 6), 1U << Random() % 4};
    Visits.assign(Side * Side * Side, 0);
    Partition Boxes(Counts, Levels, 1 + Random() % 100);
    abi::Task Call;
    for (std::uint64_t Chunk = 0; Chunk < Boxes.chunks(); ++Chunk)
      Boxes.run(
          Chunk,
          [](const abi::Task *T) -> std::uint32_t {
            for (unsigned L = 0; L < 3; ++L)
              EXPECT_TRUE(Levels[L].Tile == 0 || T->End[L] - T->Begin[L] <= Levels[L].Tile);
            for (std::uint64_t I = T->Begin[0]; I < T->End[0]; ++I)
              for (std::uint64_t J = T->Begin[1]; J < T->End[1]; ++J)
                for (std::uint64_t K = T->Begin[2]; K < T->End[2]; ++K)
                  ++Visits.at((I * Side + J) * Side + K);
            return abi::Finished;
          },
          Call);
    for (std::uint64_t At = 0; At < Visits.size(); ++At)
      ASSERT_EQ(Visits[At], At / Side / Side < Counts[0] && At / Side % Side < Counts[1] &&
                                At % Side < Counts[2]);
  }
}

TEST(Partition, CutsANestIntoTilesThatEndWithMarkedIterations) {
  std::mt19937 Random(1);
  for (int Round = 0; Round < 300; ++Round) {
    std::uint64_t Marked = 1 + Random() % 40, Each = 1 + Random() % 7;
    std::array<std::uint64_t, 3> Counts = {Marked * Each, 1 + Random() % 90, 1 + Random() % 9};
    std::array<abi::NativeLevel, 3> Levels;
    for (unsigned L = 0; L < 3; ++L) {
      unsigned Grain = 1 + Random() % 6, Grains = Random() % 5, Overhead = Random() % 2 * 9;
      Levels[L] = {true, true, Grain * Grains, Grain, L, Overhead};
    }
    Partition Boxes = Partition::ofNest(Counts, Marked, Levels, 1 + Random() % 50);
    std::uint64_t Points = 0;
    for (std::uint64_t Chunk = 0; Chunk < Boxes.chunks(); ++Chunk) {
      if (Boxes.chunksToBoundary(Chunk) == 0)
        ASSERT_EQ(Points, Boxes.firstIteration(Chunk) * Each * Counts[1] * Counts[2]);
      Box Own = Boxes.boxOf(Chunk, {{{0, Counts[0]}, {0, Counts[1]}, {0, Counts[2]}}});
      for (unsigned L = 0; L < 3; ++L)
        ASSERT_TRUE(Levels[L].Tile == 0 || Own[L].size() <= Levels[L].Tile);
      Points += Own[0].size() * Own[1].size() * Own[2].size();
    }
    ASSERT_EQ(Points, Counts[0] * Counts[1] * Counts[2]);
  }
}

TEST(Quota, IsTheTightestOfTheGroups) {
  namespace fs = std::filesystem;
  fs::path Root = fs::path(testing::TempDir()) / ("quota" + std::to_string(getpid()));
  auto Write = [&](const char *File, const char *Text) {
    fs::create_directories((Root / File).parent_path());
    std::ofstream(Root / File) << Text;
  };
  Write("a/b/cpu.max", "max 100000\n");
  EXPECT_EQ(processorQuota("0::/a/b\n", Root), 0U);
  Write("a/cpu.max", "250000 100000\n");
  EXPECT_EQ(processorQuota("0::/a/b\n", Root), 3U);
  Write("cpu/cpu.cfs_quota_us", "200000\n");
  Write("cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(processorQuota("5:cpuset:/\n4:cpu,cpuacct:/docker/1f\n", Root), 2U);
  EXPECT_EQ(processorQuota("5:cpuset:/\nnonsense", Root), 0U);
  fs::remove_all(Root);
}

TEST(Settings, GiveLoopsTheirOwnDevices) {
  Settings Chosen;
  parseDevices("Solver.cpp:42=cpu, cuda:1, src/io.c=opencl:2", Chosen);
  EXPECT_EQ(Chosen.Device.Named, "cuda");
  ASSERT_EQ(Chosen.Exceptions.size(), 2U);
  EXPECT_TRUE(Chosen.Exceptions[0].Device.Cpu);
  EXPECT_TRUE(Chosen.Exceptions[0].matches("/src/Solver.cpp", 42));
  EXPECT_FALSE(Chosen.Exceptions[0].matches("/src/Solver.cpp", 43));
  EXPECT_FALSE(Chosen.Exceptions[0].matches("MySolver.cpp", 42));
  EXPECT_TRUE(Chosen.Exceptions[1].matches("src/io.c", 7));
  for (const char *Value : {"cpu,cuda", "=cpu", "a.c=", "a.c:x=cpu", "a.c:0=cpu", "a.c:1=gpu"})
    EXPECT_THROW(parseDevices(Value, Chosen), FatalError) << Value;
  for (const char *Value : {"0", "-1", "2x", "1025", "99999999999"})
    EXPECT_THROW(parseProcessors(Value, ""), FatalError) << Value;
  EXPECT_THROW(parseProcessors("", "sse9"), FatalError);
}

} // namespace
} // namespace parloop::runtime::cpu
