#include "runtime/dispatch/HostChooser.h"

#include <gtest/gtest.h>

namespace parloop::runtime {

/// The seconds that some launches take, of a loop whose original is guessed to take a millisecond.
static double play(HostChooser &Both, unsigned Launches, double OnCpu, double AsWritten) {
  constexpr std::uint64_t Ticks = 1'000'000 * abi::TicksPerNanosecond;
  double Total = 0;
  for (unsigned Turn = 0; Turn < Launches; ++Turn) {
    bool IsCpus = Both.choose(Ticks, /*IsUneven=*/false, 2) == HostChooser::Runner::Cpu;
    (IsCpus ? Both.Cpu : Both.Original).note(Ticks, IsCpus ? OnCpu : AsWritten);
    Total += IsCpus ? OnCpu : AsWritten;
  }
  return Total;
}

TEST(HostChooser, LosesLittleToEitherWinner) {
  for (double AsWritten : {0.3e-3, 0.8e-3, 1.3e-3, 4e-3}) {
    HostChooser Both;
    EXPECT_LT(play(Both, 1000, 1e-3, AsWritten), 1.1 * std::min(AsWritten * 1000, 1.0));
  }
}

TEST(HostChooser, NeverTriesAHopelessOriginal) {
  HostChooser Both;
  EXPECT_LT(play(Both, 10000, 1e-5, 1), 0.11);
}

TEST(HostChooser, ReturnsToTheThreadsOnceTheCoresAreFree) {
  HostChooser Both;
  play(Both, 100, 2e-3, 1e-3);
  play(Both, 1000, 0.5e-3, 1e-3);
  EXPECT_LT(play(Both, 1000, 0.5e-3, 1e-3), 0.51);
}

} // namespace parloop::runtime
