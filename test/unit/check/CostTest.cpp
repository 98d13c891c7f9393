// The check runs at launch, so it must stay cheap. The limits are loose enough for a busy machine
// and for sanitizers; --gtest_output=xml shows the times.
#include "test/unit/check/Verdict.h"

#include <chrono>

namespace parloop::runtime::test {
namespace {

/// Takes the fastest of several checks, which load on the machine hardly affects.
void expectCheap(Trace &T, Verdict Expected, double Microseconds) {
  EXPECT_EQ(verdictOf(T.check()), Expected);
  using Clock = std::chrono::steady_clock;
  std::chrono::duration<double, std::micro> Best = std::chrono::hours(1);
  for (int Round = 0; Round < 20; ++Round) {
    auto Start = Clock::now();
    checkLaunch(T.Plan, T.Values);
    Best = std::min<decltype(Best)>(Best, Clock::now() - Start);
  }
  testing::Test::RecordProperty("microseconds", std::to_string(Best.count()));
  EXPECT_LT(Best.count(), Microseconds);
}

TEST(Cost, VectorAdd) {
  Trace T;
  Expr I = T.grid(1 << 20);
  T.read(A, I);
  T.read(B, I);
  T.write(C, I);
  expectCheap(T, Independent, 100);
}

TEST(Cost, UnrolledBody) {
  Trace T;
  Expr I = T.grid(1000);
  for (int K = 0; K < 500; ++K) {
    T.read(A, I * 500 + K);
    T.write(A, I * 500 + K);
  }
  expectCheap(T, Independent, 30'000);
}

TEST(Cost, PlanesUpdatedInPlace) {
  Trace T;
  Expr Y = T.grid(100), X = T.grid(100);
  for (int Plane = 0; Plane < 300; ++Plane) {
    T.when(X > Plane % 7 && Y < 99 - Plane % 5);
    T.read(A, (Y * 300 + Plane) * 100 + X);
    T.write(A, (Y * 300 + Plane) * 100 + X);
    T.end();
  }
  expectCheap(T, Independent, 300'000);
}

TEST(Cost, ClampedWindow) {
  Trace T;
  Expr Y = T.grid(480), X = T.grid(640);
  auto Clamp = [](Expr V, int Size) { return select(V < 0, 0, select(V >= Size, Size - 1, V)); };
  for (int Down = -8; Down <= 8; ++Down)
    for (int Right = -8; Right <= 8; ++Right)
      T.read(B, Clamp(Y + Down, 480) * 640 + Clamp(X + Right, 640));
  T.write(B + 480 * 640, Y * 640 + X);
  expectCheap(T, Independent, 300'000);
}

TEST(Cost, ManyScatters) {
  Trace T;
  T.grid(1000);
  for (int K = 0; K < 300; ++K)
    T.write(A, T.unknown());
  expectCheap(T, Unproved, 1'000'000);
}

TEST(Cost, ConditionThatSharesItsOperands) {
  Trace T;
  Expr I = T.grid(1000), Condition = I > 3;
  for (int K = 0; K < 200; ++K)
    Condition = (Condition && I != K) || (!Condition && I < K);
  T.when(Condition);
  T.write(A, I);
  expectCheap(T, Independent, 30'000);
}

} // namespace
} // namespace parloop::runtime::test
