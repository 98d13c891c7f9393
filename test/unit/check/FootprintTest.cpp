// A hull that is one element too wide may lie in unmapped memory, so everyday ones must be tight.
#include "test/unit/check/Verdict.h"

namespace parloop::runtime::test {
namespace {

FOR_EACH_COUNTER_TYPE(Footprints);

constexpr int N = 1000, W = 640, H = 480;

/// The hull in elements of A, then for an exact footprint its run and dimensions in bytes.
std::string describe(const Findings &Found) {
  const Footprint &Print = Found.Footprints.back();
  if (!Print.Bounded || Print.Hull.empty())
    return Print.Bounded ? "empty" : "unbounded";
  auto Element = [](std::uint64_t Address) {
    return std::to_string(static_cast<std::int64_t>(Address - A.Address) / 4);
  };
  std::string Text = Element(Print.Hull.Begin) + ".." + Element(Print.Hull.End - 4);
  if (Print.Exact)
    Text += " run " + std::to_string(Print.Run);
  for (Dimension D : Print.Dimensions)
    Text += ", " + std::to_string(D.Count) + " by " + std::to_string(D.Stride);
  return Text;
}

/// Describes `A[Index]` in a loop over I, after the statements before the last comma.
#define FOOTPRINT(Count, ...)                                                                      \
  describe(check(Count, [&](Trace &T, [[maybe_unused]] Expr I) { T.read(A, (__VA_ARGS__)); }))

TEST_P(Footprints, ExactShapes) {
  EXPECT_EQ(FOOTPRINT(N, I), "0..999 run 4000");
  EXPECT_EQ(FOOTPRINT(N, N - 1 - I), "0..999 run 4000");
  EXPECT_EQ(FOOTPRINT(N, I * 3 + 1), "1..2998 run 4, 1000 by 12");
  EXPECT_EQ(FOOTPRINT(10, I * 20 + T.loop(I * 0, 20)), "0..199 run 800");
  EXPECT_EQ(FOOTPRINT(10, T.loop(I * 0, 20) * 10 + I), "0..199 run 800");
  EXPECT_EQ(FOOTPRINT(10, I * 32 + T.loop(I * 0, 20)), "0..307 run 80, 10 by 128");
  EXPECT_EQ(FOOTPRINT(10, (I * 20 + T.loop(I * 0, 20)) * 2), "0..398 run 4, 200 by 8");
  EXPECT_EQ(FOOTPRINT(10, I + T.loop(I * 0, 5)), "0..13 run 56");
  EXPECT_EQ(FOOTPRINT(10, T.loop(I * 8, I * 8 + 8)), "0..79 run 320");
  EXPECT_EQ(FOOTPRINT(N, I / 30 * 30 + I % 30), "0..999 run 4000");
}

TEST_P(Footprints, Unreached) {
  EXPECT_EQ(FOOTPRINT(0, I), "empty");
  EXPECT_EQ(FOOTPRINT(N, T.when(I > N), I), "empty");
  EXPECT_EQ(FOOTPRINT(N, T.when(T.constant(0, Type::Bool)), I), "empty");
  EXPECT_EQ(FOOTPRINT(N, T.loop(I, I)), "empty");
}

TEST_P(Footprints, GuardedNeighbours) {
  EXPECT_EQ(FOOTPRINT(N, T.when(I > 0), I - 1), "0..998 run 3996");
  EXPECT_EQ(FOOTPRINT(N, T.when(I != 0), I - 1), "0..998 run 3996");
  EXPECT_EQ(FOOTPRINT(N, T.when(I + 1 < N), I + 1), "1..999 run 3996");
  EXPECT_EQ(FOOTPRINT(N, T.when(I == 0 || I == N - 1, false), I + 1), "2..999 run 3992");
  EXPECT_EQ(FOOTPRINT(N, T.when((I - 3).to(Type::U32) < N), I - 3), "0..996 run 3988");
  EXPECT_EQ(FOOTPRINT(N, T.when(I % 40 > 0), I - 1), "0..998");
  EXPECT_EQ(FOOTPRINT(N, T.when(I / 40 < 24), I + 40), "40..999");
}

TEST_P(Footprints, GuardedWindow) {
  Findings Found = check(H, [](Trace &T, Expr Row) {
    Expr Y = Row.to(Type::I32), X = T.loop(Y * 0, W);
    Y = Y + T.loop(T.constant(-2), 3);
    X = X + T.loop(T.constant(-2), 3);
    T.when(Y < 0 || Y >= H || X < 0 || X >= W, false);
    T.read(A, Y * W + X);
  });
  EXPECT_EQ(Found.Footprints[0].Hull, A.elements(0, W * H - 1));
}

TEST_P(Footprints, ClampedNeighbours) {
  EXPECT_EQ(FOOTPRINT(N, min(I + 1, N - 1)), "1..999");
  EXPECT_EQ(FOOTPRINT(N, max(I, 1) - 1), "0..998");
  EXPECT_EQ(FOOTPRINT(N, select(I > 0, I - 1, 0)), "0..998");
  EXPECT_EQ(FOOTPRINT(N, select(I == N - 1, I, I + 1)), "1..999");
  auto Clamp = [](Expr X) { return select(X < 0, 0, select(X >= N, N - 1, X)); };
  auto Mirror = [](Expr X) { return select(X < 0, 0 - X, select(X >= N, 2 * N - 2 - X, X)); };
  EXPECT_EQ(FOOTPRINT(N, Clamp(I.to(Type::I32) + T.loop(T.constant(-3), 4))), "0..999");
  EXPECT_EQ(FOOTPRINT(N, Mirror(I.to(Type::I32) + T.loop(T.constant(-3), 4))), "0..999");
  EXPECT_EQ(FOOTPRINT(N, Clamp(T.unknown())), "0..999");
  EXPECT_EQ(FOOTPRINT(N, max(min(T.unknown(), N - 1), 0)), "0..999");
}

TEST_P(Footprints, PeriodicNeighbours) {
  EXPECT_EQ(FOOTPRINT(N, (I + 1) % N), "0..999");
  EXPECT_EQ(FOOTPRINT(N, (I - 1 + N) % N), "0..999");
  EXPECT_EQ(FOOTPRINT(N, ((I - 5) % N + N) % N), "0..999");
  EXPECT_EQ(FOOTPRINT(1024, (I - 1) & 1023), "0..1023");
  EXPECT_EQ(FOOTPRINT(N, select(I == 0, N - 1, I - 1)), "0..999");
  EXPECT_EQ(FOOTPRINT(N, select(I + 1 == N, 0, I + 1)), "0..999");
}

TEST_P(Footprints, TrianglesAndTiles) {
  EXPECT_EQ(FOOTPRINT(10, I * 10 + T.loop(I * 0, I)), "10..98");
  EXPECT_EQ(FOOTPRINT(10, I * 10 + T.loop(I + 1, 10)), "1..89");
  EXPECT_EQ(FOOTPRINT(32, T.loop(I * 32, min(I * 32 + 32, N))), "0..999");
  EXPECT_EQ(FOOTPRINT(N, I - T.loop(I * 0, Relation::Le, min(I, 8), 1)), "0..999");
  EXPECT_EQ(FOOTPRINT(N, T.loop(I, Relation::Gt, 0, -1) - 1), "0..998");
}

TEST_P(Footprints, IndicesReadFromMemory) {
  EXPECT_EQ(FOOTPRINT(N, T.unknown(Type::U8)), "0..255");
  EXPECT_EQ(FOOTPRINT(N, T.unknown(Type::I8).to(Type::I32) + 128), "0..255");
  EXPECT_EQ(FOOTPRINT(N, T.unknown(Type::U32) >> 24), "0..255");
  EXPECT_EQ(FOOTPRINT(N, T.unknown(GetParam()) & 63), "0..63");
  EXPECT_EQ(FOOTPRINT(N, T.unknown(Type::U64) % 10), "0..9");
  EXPECT_EQ(FOOTPRINT(N, T.unknown(GetParam())), "unbounded");
  EXPECT_EQ(FOOTPRINT(N, T.unknown(Type::U32) / 2), "unbounded");
  EXPECT_EQ(FOOTPRINT(N, T.loop(T.unknown(), T.unknown())), "unbounded");
  EXPECT_EQ(FOOTPRINT(N, T.openLoop()), "unbounded");
  auto Guarded = [](Trace &T, Expr K) {
    T.when(K >= 0 && K < N);
    return K;
  };
  EXPECT_EQ(FOOTPRINT(N, Guarded(T, T.unknown(GetParam()))), "0..999");
}

TEST_P(Footprints, UnknownGuardIsNotExact) {
  EXPECT_EQ(FOOTPRINT(N, T.when(T.unknown(Type::Bool)), I), "0..999");
  EXPECT_EQ(FOOTPRINT(N, T.when(T.unknown() > 0), I), "0..999");
}

TEST_P(Footprints, GridStrides) {
  Findings Found = check(H, [&](Trace &T, Expr Y) {
    Expr X = T.grid(W, GetParam());
    T.read(A, Y * W + X);
    T.write(B, X * H + (H - 1 - Y));
    T.read(C, min(Y + 1, H - 1) * W + (X + 1) % W);
  });
  using Strides = std::array<std::int64_t, 3>;
  EXPECT_EQ(Found.Footprints[0].GridStrides, (Strides{4 * W, 4, 0}));
  EXPECT_EQ(Found.Footprints[1].GridStrides, (Strides{-4, 4 * H, 0}));
  EXPECT_EQ(Found.Footprints[2].GridStrides, (Strides{4 * W, 4, 0}));
}

} // namespace
} // namespace parloop::runtime::test
