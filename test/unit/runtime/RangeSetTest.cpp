#include "runtime/support/RangeSet.h"

#include <bitset>
#include <gtest/gtest.h>
#include <random>

namespace parloop::runtime::test {

using Bits = std::bitset<200>;

static RangeSet setOf(const Bits &Members) {
  std::vector<ByteRange> Bytes;
  for (std::uint64_t At = 0; At < Members.size(); ++At)
    if (Members[At])
      Bytes.push_back({At, At + 1});
  return RangeSet(std::move(Bytes));
}

/// From none to many runs, in some part of the addresses.
static Bits randomBits(std::mt19937 &Random) {
  Bits Members;
  std::size_t Longest = 1 + Random() % 40, End = Random() % (Members.size() + 1);
  for (std::size_t At = Random() % 100; At < End; At += Random() % Longest + 1)
    for (std::size_t Left = Random() % Longest + 1; Left != 0 && At < End; --Left)
      Members.set(At++);
  return Members;
}

TEST(RangeSet, AgreesWithABitSet) {
  std::mt19937 Random(1);
  for (int Round = 0; Round < 20000; ++Round) {
    Bits A = randomBits(Random), B = Round % 50 == 0 ? A : randomBits(Random);
    RangeSet Less = setOf(A);
    Less -= setOf(B);
    ASSERT_TRUE(Less == setOf(A & ~B));
    ASSERT_TRUE((setOf(A) - setOf(B)) == Less);
    ASSERT_TRUE((setOf(A) | setOf(B)) == setOf(A | B));
    ASSERT_TRUE((setOf(A) & setOf(B)) == setOf(A & B));
    ASSERT_EQ(setOf(A).overlaps(setOf(B)), (A & B).any());
  }
}

} // namespace parloop::runtime::test
