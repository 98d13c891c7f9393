// Plays programs against the chooser, on an imaginary machine.
#include "runtime/dispatch/Chooser.h"

#include "parloop/abi/Native.h"

#include <gtest/gtest.h>
#include <utility>

namespace parloop::runtime::choice {
namespace {

/// One loop, which reads two thirds of its bytes and writes the rest.
struct Player {
  double HostSeconds, GpuSeconds;
  std::uint64_t Bytes;
  bool CallerIsChecked = true;
  bool HostTouchesData = false;

  History Past = {};
  bool Built = false, Resident = false;
  std::uint64_t Copied = 0, GpuRuns = 0;
};

class Choice : public testing::Test {
protected:
  static constexpr double Start = 0.35, Build = 0.02, Bus = 15e9;

  void play(Player &P, unsigned Launches) {
    for (unsigned Turn = 0; Turn < Launches; ++Turn)
      launch(P);
  }

  void copy(Player &P, std::uint64_t Bytes) {
    P.Copied += Bytes;
    Clock += static_cast<double>(Bytes) / Bus;
  }

  void launch(Player &P) {
    Demand Wanted = {.Ticks =
                         static_cast<std::uint64_t>(P.HostSeconds * 16e9) * abi::TicksPerNanosecond,
                     .Threads = 16,
                     .Bytes = P.Bytes,
                     .WrittenBytes = P.Bytes / 3,
                     .MissingBytes = P.Resident ? 0 : P.Bytes / 3 * 2,
                     .StaleBytes = P.Resident ? P.Bytes / 3 : 0,
                     .DriverStarted = Started,
                     .KernelBuilt = P.Built};
    Wanted.MayStay = P.CallerIsChecked && (P.Built || P.Past.Host.Cpu.samples(Wanted.Ticks) != 0);
    if (!isForGpu(Chosen.choose(P.Past, Wanted))) {
      copy(P, Wanted.StaleBytes);
      P.Resident = false;
      Clock += P.HostSeconds;
      return P.Past.Host.Cpu.note(Wanted.Ticks, P.HostSeconds);
    }
    Clock += (std::exchange(Started, true) ? 0 : Start) + P.GpuSeconds;
    Clock += std::exchange(P.Built, true) ? 0 : Build;
    copy(P, Wanted.MissingBytes);
    Chooser::noteGpu(P.Past, Wanted, Chooser::timesGpu(P.Past, Wanted) ? P.GpuSeconds : -1,
                     P.Copied);
    P.Resident = P.CallerIsChecked && !P.HostTouchesData;
    copy(P, P.Resident ? 0 : Wanted.WrittenBytes);
    ++P.GpuRuns;
  }

  Chooser Chosen;
  bool Started = false;
  double Clock = 0;
  Player Add = {12e-3, 0.3e-3, 1'200'000'000};
};

TEST_F(Choice, LeavesAOneOffAddOnTheHost) {
  play(Add, 1);
  EXPECT_FALSE(Started);
}

TEST_F(Choice, SendsALongLoopToTheGpuAtOnce) {
  Player Heavy = {30, 0.5, 1'000'000};
  play(Heavy, 1);
  EXPECT_EQ(Heavy.GpuRuns, 1U);
}

TEST_F(Choice, MovesRepeatedWorkAndLeavesItThere) {
  play(Add, 100);
  std::uint64_t Before = Add.GpuRuns, Copied = Add.Copied;
  play(Add, 900);
  EXPECT_EQ(Add.GpuRuns, Before + 900);
  EXPECT_EQ(Add.Copied, Copied);
  EXPECT_LT(Clock, 2 * (Start + Build + 0.08 + 1000 * Add.GpuSeconds));
}

TEST_F(Choice, NeverStartsAGpuThatTheCopiesWouldOutweigh) {
  Add.CallerIsChecked = false;
  play(Add, 10000);
  EXPECT_FALSE(Started);
}

TEST_F(Choice, NeverStartsAGpuForLaunchesQuickerThanItsQueue) {
  Player Small = {4e-6, 3e-6, 100'000};
  play(Small, 200'000);
  EXPECT_FALSE(Started);
}

TEST_F(Choice, ComesBackIfTheHostKeepsUsingTheData) {
  Add.HostTouchesData = true;
  play(Add, 5000);
  EXPECT_LT(Clock, 1.1 * 5000 * Add.HostSeconds);

  // And goes again once it stops.
  Add.HostTouchesData = false;
  play(Add, 1000);
  std::uint64_t Before = Add.GpuRuns;
  play(Add, 100);
  EXPECT_EQ(Add.GpuRuns, Before + 100);
}

TEST_F(Choice, ComesBackFromASlowGpu) {
  Add.GpuSeconds = 3 * Add.HostSeconds;
  play(Add, 2000);
  EXPECT_LT(Add.GpuRuns, 20U);
}

TEST(History, ChecksASmallLoopOnlyNowAndThen) {
  History Past;
  unsigned Checks = 0;
  for (unsigned Launch = 0; Launch < 10000; ++Launch)
    if (Past.affordsCheck(5000 * abi::TicksPerNanosecond)) {
      Past.noteCheck(20e-6);
      ++Checks;
    }
  EXPECT_GT(Checks, 0U);
  EXPECT_LT(Checks * 20e-6, 0.07 * 10000 * 5e-6);
}

} // namespace
} // namespace parloop::runtime::choice
