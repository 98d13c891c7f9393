// Compares the launch check with what random traces really do.
//
// PARLOOP_TEST_TRACES sets how many to try, and PARLOOP_TEST_SEED the seed of the first.
#include "test/unit/check/Execute.h"
#include "test/unit/check/RandomTrace.h"

#include <gtest/gtest.h>

#include <map>
#include <set>

namespace parloop::runtime::test {
namespace {

using Events = std::vector<Event>;
using ConflictKey = std::tuple<bool, std::uint32_t, std::uint32_t>;

std::set<std::uint64_t> describedBytes(const Footprint &Print) {
  std::vector<std::uint64_t> Starts = {Print.Hull.Begin};
  for (Dimension D : Print.Dimensions)
    for (std::size_t I = 0, Inner = Starts.size(); I < Inner * (D.Count - 1); ++I)
      Starts.push_back(Starts[I] + D.Stride);
  std::set<std::uint64_t> Bytes;
  for (std::uint64_t Start : Starts)
    for (std::uint64_t I = 0; I < Print.Run; ++I)
      Bytes.insert(Start + I);
  return Bytes;
}

void checkFootprints(const abi::Plan &Plan, const Findings &Found, const Events &Run) {
  std::vector<std::set<std::uint64_t>> Touched(Plan.Accesses.size());
  for (const Event &E : Run) {
    const Footprint &Print = Found.Footprints[E.Access];
    for (std::uint64_t I = 0; I < Plan.Accesses[E.Access].Size; ++I) {
      std::uint64_t Byte = E.Address + I;
      bool Everything = Print.Hull == ByteRange{0, UINT64_MAX} && !Print.Bounded;
      ASSERT_TRUE(Everything || (Print.Hull.Begin <= Byte && Byte < Print.Hull.End))
          << "access " << E.Access;
      if (Print.Exact)
        Touched[E.Access].insert(Byte);
    }
  }
  for (std::size_t I = 0; I < Touched.size(); ++I) {
    const Footprint &Print = Found.Footprints[I];
    if (!Print.Exact)
      continue;
    ASSERT_TRUE(Print.Bounded);
    ASSERT_EQ(Touched[I], describedBytes(Print)) << "access " << I;
    ASSERT_EQ(Print.Hull.End, Touched[I].empty() ? 0 : *Touched[I].rbegin() + 1);
  }
}

bool meet(std::uint64_t A, std::uint64_t SizeA, std::uint64_t B, std::uint64_t SizeB) {
  return B - A < SizeA || A - B < SizeB;
}

/// Whether two events may fall to different threads when the level is spread.
bool mayRace(const Event &A, const Event &B, unsigned Level) {
  return A.Counters[0] == B.Counters[0] &&
         (std::min(A.GridDepth, B.GridDepth) <= Level || A.Counters[Level] != B.Counters[Level]);
}

/// The conflicts of the marked loop, each with whether a promise would hide it.
std::map<ConflictKey, bool> realConflicts(const Trace &T, const Events &Run,
                                          std::array<bool, abi::MaxGridLevels> &Races) {
  const abi::Plan &Plan = T.Plan;
  std::map<ConflictKey, bool> Real;
  for (const Event &A : Run) {
    const abi::Access &X = Plan.Accesses[A.Access];
    for (NodeId Id = 0; Id < Plan.SetupSize; ++Id)
      if (Plan.Nodes[Id].Code == Op::Load &&
          meet(A.Address, X.Size, T.Values[Plan.Nodes[Id].A], 4) &&
          (X.Kind != AccessKind::Read || std::ranges::count(Plan.Outputs, Id, &abi::Output::Load)))
        Real[{true, A.Access, Id}] = false;
    if (X.Kind == AccessKind::Read)
      continue;
    for (const Event &B : Run) {
      const abi::Access &Y = Plan.Accesses[B.Access];
      if (!meet(A.Address, X.Size, B.Address, Y.Size))
        continue;
      bool Updates = X.Kind == AccessKind::Update || Y.Kind == AccessKind::Update;
      if (Updates ? X.Kind != Y.Kind || X.Base != Y.Base : A.Counters[0] != B.Counters[0])
        Real[{false, std::min(A.Access, B.Access), std::max(A.Access, B.Access)}] = !Updates;
      for (unsigned Level = 1; Level < Races.size(); ++Level)
        Races[Level] |= !Updates && mayRace(A, B, Level);
    }
  }
  return Real;
}

void checkDependences(const Trace &T, const Findings &Found, const Events &Run) {
  std::array<bool, abi::MaxGridLevels> Races = {};
  auto Real = realConflicts(T, Run, Races);
  for (unsigned Level = 1; Level < Races.size(); ++Level)
    ASSERT_FALSE(Found.Independent[Level] && Races[Level]) << "level " << Level;

  bool EndedEarly = false;
  for (const Conflict &C : Found.Conflicts) {
    bool IsReal = Real.erase({C.IsCell, C.First, C.Second});
    ASSERT_TRUE(IsReal || !C.Proved) << "false proof for " << C.First << " and " << C.Second;
    EndedEarly |= C.Proved;
  }
  for (auto [Key, Promisable] : Real)
    ASSERT_TRUE(EndedEarly || (Promisable && T.Plan.Promised))
        << "missed " << testing::PrintToString(Key);
}

std::uint64_t setting(const char *Name, std::uint64_t Default) {
  const char *Text = std::getenv(Name);
  return Text ? std::strtoull(Text, nullptr, 10) : Default;
}

TEST(Soundness, RandomTracesAgreeWithTheirExecution) {
  std::uint64_t First = setting("PARLOOP_TEST_SEED", 0);
  std::uint64_t Count = setting("PARLOOP_TEST_TRACES", 15000), Compared = 0, Cleared = 0;
  for (std::uint64_t Seed = First; Seed < First + Count; ++Seed) {
    std::mt19937_64 Random(Seed);
    Trace T;
    generateTrace(T, Random);
    Findings Found = T.check();
    auto Run = execute(T.Plan, T.Values, Random);
    if (!Run)
      continue;
    checkFootprints(T.Plan, Found, *Run);
    checkDependences(T, Found, *Run);
    ASSERT_FALSE(HasFailure()) << "seed " << Seed;
    ++Compared;
    Cleared += Found.Conflicts.empty();
  }
  // Giving up on everything would be sound too.
  EXPECT_GE(Compared, Count / 2);
  EXPECT_GE(Cleared, Count / 5);
}

} // namespace
} // namespace parloop::runtime::test
