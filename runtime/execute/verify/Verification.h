// PARLOOP_VERIFY: holds the results of a launch against those of the original loop.
#ifndef PARLOOP_RUNTIME_EXECUTE_VERIFY_VERIFICATION_H
#define PARLOOP_RUNTIME_EXECUTE_VERIFY_VERIFICATION_H

#include "runtime/execute/Loop.h"
#include "runtime/execute/cpu/CpuExecutor.h"
#include "runtime/memory/HeldResults.h"

namespace parloop::runtime {

class Verification {
public:
  /// Before the launch. \p Call has been evaluated, and the host has all its data.
  explicit Verification(const Request &Call);

  /// Makes the checks that the user's promise has replaced. Throws FatalError at a conflict that no
  /// launch could show.
  void testPromise(cpu::CpuExecutor &Processors, const std::uint64_t *Slots);

  /// After the original loop. Throws FatalError if the results differ, or if the promise is false.
  /// Otherwise returns a remark, or nothing.
  std::string conclude(const std::uint64_t *SlotsAfter, bool IsLenient);
  /// In place of that, if the launch has not run.
  void failIfRaced() const;

  HeldResults Results;
  std::string Device; ///< Where the launch has run.

private:
  /// One value as each has left it.
  struct Pair {
    std::string Name;
    abi::Type Ty = abi::Type::I32;
    std::uint64_t Launched = 0, Original = 0;
    abi::Accuracy Accuracy = abi::Accuracy::Exact;
  };
  struct Tally {
    std::uint64_t Compared = 0, Different = 0;
    /// How many of those differ by more than cancellation explains.
    std::uint64_t Gross = 0;
    /// How many of the gross ones are Unstable, so that a few are to be expected.
    std::uint64_t Outliers = 0;
    /// The one to show: the first that should have been exact, or else the first of all.
    std::optional<Pair> First;
    std::uint64_t FirstAddress = UINT64_MAX;
  };

  void sampleScale(bool OfResults);
  bool rereadsInexactResults() const;
  abi::Accuracy accuracyOf(abi::Accuracy Recorded) const {
    return AreMixed ? Plan.Accuracy : Recorded;
  }
  bool isClose(const Pair &Values, double Terms) const;
  bool isRoughlyEqual(const Pair &Values, double Terms) const;
  std::vector<std::uint32_t> writersOf(std::uint64_t Address) const;
  Pair elementAt(const HeldResults::Piece &Within, std::uint32_t Access,
                 std::uint64_t Address) const;
  std::string nameOf(std::uint32_t Access, std::uint64_t Address) const;
  void compare(const HeldResults::Piece &Written, double Terms, Tally &Count) const;
  std::optional<Pair> compareOutputs(const std::uint64_t *SlotsAfter) const;
  std::string describe(const Pair &Values) const;
  std::string describeRace() const;
  [[noreturn]] void fail(const std::string &Message) const;

  const abi::Plan &Plan;
  // Copies, since the original loop may launch this one again.
  const std::vector<std::uint64_t> Values;
  const std::vector<Footprint> Footprints;
  const std::uint64_t SlotsAddress;
  /// An inexact result may reach any other, so only the accuracy of the whole loop holds.
  const bool AreMixed = rereadsInexactResults();
  /// About the size of the largest input or result, beside which a cancelled sum is as good as 0.
  double Scale = 0;
  std::optional<cpu::Race> Raced;
  bool IsUntested = false;
};

} // namespace parloop::runtime

#endif
