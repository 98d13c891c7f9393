// Plays programs against the chooser, on an imaginary machine.
#include "runtime/dispatch/Chooser.h"

#include <cmath>
#include <deque>
#include <gtest/gtest.h>
#include <utility>

namespace parloop::runtime {
namespace {

struct Array {
  std::uint64_t Bytes;
  bool IsOnGpu = false, IsOnlyThere = false, WasUsed = false;
};

struct Player {
  double HostSeconds, GpuSeconds;
  std::vector<Array *> Inputs;
  Array *Output;

  History Past = {};
  std::uint64_t GpuRuns = 0;
};

class Choice : public testing::Test {
protected:
  static constexpr double Start = 0.35, Bus = 30e9;

  Array *array(std::uint64_t Megabytes) { return &Arrays.emplace_back(Megabytes << 20); }

  void copy(const Array &A) {
    Gpu.CopySeconds += static_cast<double>(A.Bytes) / Bus;
    Clock += static_cast<double>(A.Bytes) / Bus;
  }
  void useOnHost(Array &A, bool Writes) {
    if (std::exchange(A.IsOnlyThere, false))
      copy(A);
    A.IsOnGpu &= !Writes;
  }
  void callUnknownCode() {
    for (Array &A : Arrays)
      useOnHost(A, true);
  }

  Demand describe(const Player &P) {
    Demand Wanted = {.Ticks = static_cast<std::uint64_t>(16 * P.HostSeconds / TickSeconds),
                     .Threads = 16,
                     .WrittenBytes = P.Output->Bytes,
                     .SpoiltBytes = P.Output->IsOnGpu ? P.Output->Bytes : 0,
                     .MayStay = CallerIsChecked,
                     .IsResumable = true};
    std::vector<Array *> All = P.Inputs;
    All.push_back(P.Output);
    for (Array *A : All) {
      Wanted.Bytes += A->Bytes;
      Wanted.MissingBytes += A != P.Output && !A->IsOnGpu ? A->Bytes : 0;
      Wanted.StaleBytes += A->IsOnlyThere ? A->Bytes : 0;
      Wanted.FreshBytes += std::exchange(A->WasUsed, true) ? 0 : A->Bytes;
    }
    Gpu.UsedBytes = 0;
    for (const Array &A : Arrays) {
      Wanted.WorkingSet += A.WasUsed ? A.Bytes : 0;
      Gpu.UsedBytes += A.IsOnGpu ? A.Bytes : 0;
    }
    return Wanted;
  }

  void launch(Player &P) {
    Demand Wanted = describe(P);
    Gpu.IsReady = Gpu.HasKernel = Clock >= ReadyAt;
    bool OnGpu = isForGpu(Chosen.choose(P.Past, Wanted, Gpu));
    if (Chosen.wantsDriver(Clock))
      ReadyAt = std::min(ReadyAt, Clock + Start);
    if (!OnGpu) {
      for (Array *A : P.Inputs)
        useOnHost(*A, false);
      useOnHost(*P.Output, true);
      Clock += P.HostSeconds;
      return P.Past.Host.Cpu.note(Wanted.Ticks, P.HostSeconds);
    }
    for (Array *A : P.Inputs)
      if (!std::exchange(A->IsOnGpu, true))
        copy(*A);
    P.Output->IsOnGpu = P.Output->IsOnlyThere = true;
    Clock += P.GpuSeconds;
    Chosen.noteGpu(P.Past, Wanted, P.Past.timesGpu(Wanted) ? P.GpuSeconds : -1, 0);
    ++P.GpuRuns;
    if (!CallerIsChecked)
      callUnknownCode();
  }

  void play(Player &P, unsigned Launches, bool HostUsesData = false) {
    for (unsigned Step = 0; Step < Launches; ++Step) {
      launch(P);
      if (HostUsesData)
        callUnknownCode();
    }
  }

  bool started() const { return ReadyAt != INFINITY; }

  Chooser Chosen;
  GpuState Gpu = {.BusRate = Bus};
  std::deque<Array> Arrays;
  bool CallerIsChecked = true;
  double Clock = 0, ReadyAt = INFINITY;
  Player Add = {12e-3, 0.3e-3, {array(400), array(400)}, array(400)};
};

TEST_F(Choice, LeavesAOneOffAddOnTheHost) {
  play(Add, 1);
  EXPECT_FALSE(started());
}

TEST_F(Choice, LeavesAPassOverEverNewDataOnTheHost) {
  for (int Block = 0; Block < 200; ++Block) {
    Add.Inputs = {array(400), array(400)};
    Add.Output = array(400);
    launch(Add);
  }
  EXPECT_FALSE(started());
}

// The levels of a multigrid solver are one loop at very different sizes.
TEST_F(Choice, DoesNotRetryALargeLaunchOnASmallOnesAccount) {
  ReadyAt = 0;
  play(Add, 100);
  Player Level = {12e-3, 60e-3, {array(100)}, array(100)};
  Array *Small = array(0), *Large = Level.Output;
  std::uint64_t LargeRuns = 0;
  for (int Cycle = 0; Cycle < 100; ++Cycle) {
    std::uint64_t Before = Level.GpuRuns;
    launch(Level);
    LargeRuns += Level.GpuRuns - Before;
    Player Coarse = {2e-6, 20e-6, {}, Small, Level.Past};
    play(Coarse, 20);
    Level.Past = Coarse.Past;
    launch(Add);
  }
  EXPECT_LE(LargeRuns, 2U);
  EXPECT_FALSE(Large->IsOnlyThere);
}

TEST_F(Choice, MovesRepeatedWorkAndLeavesItThere) {
  play(Add, 100);
  std::uint64_t Before = Add.GpuRuns;
  double Copied = Gpu.CopySeconds;
  play(Add, 900);
  EXPECT_EQ(Add.GpuRuns, Before + 900);
  EXPECT_EQ(Gpu.CopySeconds, Copied);
  EXPECT_LT(Clock, 1.25 * (Start + 0.03 + 1000 * Add.GpuSeconds));
}

TEST_F(Choice, MovesAProductIteratedBetweenTwoVectors) {
  Array *Matrix = array(512), *X = array(16), *Y = array(16);
  Player Product = {13e-3, 0.35e-3, {Matrix, X}, Y};
  for (int Step = 0; Step < 400; ++Step) {
    launch(Product);
    std::swap(Product.Inputs[1], Product.Output);
  }
  EXPECT_LT(Clock, 1.25 * (Start + 0.02 + 400 * Product.GpuSeconds));
}

// No loop would pay for its own copies, and each needs an array that none before it has sent up.
TEST_F(Choice, MovesManyLoopsTogether) {
  std::vector<Player> Loops;
  Array *Last = array(64);
  for (int Count = 0; Count < 20; ++Count) {
    Array *Next = array(64);
    Loops.push_back({1e-3, 0.05e-3, {std::exchange(Last, Next), array(64)}, Next});
  }
  for (int Step = 0; Step < 1000; ++Step)
    for (Player &P : Loops)
      launch(P);
  EXPECT_LT(Clock, 1.25 * (Start + 0.05 + 20'000 * 0.05e-3));
}

TEST_F(Choice, StaysThroughAnOccasionalCheckpoint) {
  for (int Checkpoint = 0; Checkpoint < 50; ++Checkpoint) {
    play(Add, 50);
    callUnknownCode();
  }
  EXPECT_GT(Add.GpuRuns, 2400U);
}

TEST_F(Choice, KeepsASmallLoopWithItsDataButNotASlowOne) {
  Player Small = {1e-6, 4e-6, {Add.Output}, Add.Inputs[0]};
  Player Slow = {1e-3, 0.5, {array(1)}, array(1)};
  for (int Step = 0; Step < 1000; ++Step)
    for (Player *P : {&Add, &Small, &Slow})
      launch(*P);
  EXPECT_GT(Small.GpuRuns, 900U);
  EXPECT_GT(Add.GpuRuns, 800U);
  EXPECT_LE(Slow.GpuRuns, 2U);
}

TEST_F(Choice, NeverStartsAGpuThatTheCopiesWouldOutweigh) {
  CallerIsChecked = false;
  play(Add, 10000);
  EXPECT_FALSE(started());
}

TEST_F(Choice, UsesAGpuThatPaysForItsCopiesEachTime) {
  CallerIsChecked = false;
  Player Heavy = {0.1, 0.01, {array(10)}, array(10)};
  play(Heavy, 100);
  EXPECT_GT(Heavy.GpuRuns, 90U);
}

TEST_F(Choice, NeverStartsAGpuForLaunchesQuickerThanItsQueue) {
  Player Small = {1.9e-6, 1.5e-6, {}, array(1)};
  play(Small, 200'000);
  EXPECT_FALSE(started());
}

TEST_F(Choice, ComesBackIfTheHostKeepsUsingTheData) {
  play(Add, 5000, /*HostUsesData=*/true);
  EXPECT_LT(Clock, 1.05 * 5000 * Add.HostSeconds);

  // And goes again once it stops.
  play(Add, 1500);
  std::uint64_t Before = Add.GpuRuns;
  play(Add, 100);
  EXPECT_EQ(Add.GpuRuns, Before + 100);
}

TEST_F(Choice, ComesBackFromASlowGpu) {
  Add.GpuSeconds = 3 * Add.HostSeconds;
  play(Add, 2000);
  EXPECT_LT(Clock, 1.05 * 2000 * Add.HostSeconds);
}

TEST_F(Choice, TriesAgainAGpuThatWasOnlyBusy) {
  Add.GpuSeconds = 3 * Add.HostSeconds;
  play(Add, 200);
  Add.GpuSeconds = 0.3e-3;
  play(Add, 2000);
  EXPECT_GT(Add.GpuRuns, 1000U);
}

TEST_F(Choice, NoticesWhenTheGpuBecomesSlow) {
  play(Add, 1000);
  double Before = Clock;
  Add.GpuSeconds = 0.2;
  play(Add, 5000);
  EXPECT_LT(Clock - Before, 1.25 * 5000 * Add.HostSeconds);
}

TEST_F(Choice, DoubtsAColdFirstRunOnTheHost) {
  play(Add, 100);
  Player Late = {4e-3, 20e-3, {array(1)}, array(1)};
  Late.Past.Host.Cpu.note(describe(Late).Ticks, 8 * Late.HostSeconds);
  double Before = Clock;
  play(Late, 5000);
  EXPECT_LT(Clock - Before, 1.25 * 5000 * Late.HostSeconds);
}

TEST(History, AllowsLongerSpansAsLaunchesAddUp) {
  constexpr std::uint64_t Ticks = 1 << 26;
  History Past;
  double Once = Past.originalSeconds(Ticks);
  EXPECT_LT(Past.allowForSpans(Ticks, 0), 3 * Once + 2e-3);
  Past.SecondsSoFar = 1000 * Once;
  EXPECT_GT(Past.allowForSpans(Ticks, 0), 100 * Once);
}

TEST(History, ProbesAgainIfTheLoopProvesLong) {
  constexpr std::uint64_t Ticks = 1 << 20;
  History Past;
  Past.noteWastedProbe(10);
  Past.DeclinedAfter = 0.01;
  EXPECT_TRUE(Past.skipsProbe(Ticks));
  Past.Host.Original.note(Ticks, 1);
  EXPECT_FALSE(Past.skipsProbe(Ticks));
}

TEST(History, ChecksASmallLoopOnlyNowAndThen) {
  History Past;
  unsigned Checks = 0;
  for (unsigned Launch = 0; Launch < 10000; ++Launch)
    if (Past.affordsCheck(5000 * abi::TicksPerNanosecond, /*IsUneven=*/false, 0)) {
      Past.noteCheck(0, 20e-6);
      ++Checks;
    }
  EXPECT_GT(Checks, 0U);
  EXPECT_LT(Checks * 20e-6, 0.07 * 10000 * 5e-6);
}

TEST(History, BelievesTheTimeOfALoopOfUnknownLength) {
  constexpr std::uint64_t Guess = 5'000'000 * abi::TicksPerNanosecond;
  History Past;
  Past.Work.note(Guess, 1e-6);
  unsigned Checks = 0;
  double Now = 0;
  for (unsigned Launch = 0; Launch < 10000; ++Launch, Now += 1e-6)
    if (Past.affordsCheck(Guess, /*IsUneven=*/true, Now)) {
      Past.noteCheck(Now, Now + 50e-6);
      Now += 50e-6;
      ++Checks;
    }
  EXPECT_GT(Checks, 0U);
  EXPECT_LT(Checks * 50e-6, 0.15 * 10000 * 1e-6);
  // The loop has grown.
  EXPECT_TRUE(Past.affordsCheck(Guess, /*IsUneven=*/true, Now + 0.1));
}

} // namespace
} // namespace parloop::runtime
