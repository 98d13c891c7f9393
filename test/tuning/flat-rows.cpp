// Rows behind pointers run as flat arrays where they are evenly spaced, or can be laid out so.
// RUN: %check-run --build 'opencl,cpu,opencl-verify,cpu-verify -O2' %s
// RUN: %cxx -std=c++20 -O2 %s -o %t
// RUN: env PARLOOP_DEVICE=opencl %t 2>&1 > /dev/null | FileCheck %s
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

constexpr int N = 40;
using Matrix = std::vector<std::vector<int>>;

static void smooth(int **To, int **From, int Count) {
  [[parallel]] for (int I = 1; I < Count - 1; ++I) // expect: parallel
    for (int J = 1; J < Count - 1; ++J)
      To[I][J] = (From[I - 1][J] + From[I + 1][J] + From[I][J - 1] + From[I][J + 1]) % 1000;
}

static void mirror(int **A, int Count) {
  [[parallel]] for (int I = 0; I < Count; ++I) // expect: parallel
    A[I][0] = A[I][Count - 1] + I;
}

static void eliminate(int **A, int K, int Count) {
  [[parallel]] for (int I = K + 1; I < Count; ++I) // expect: parallel
    for (int J = K + 1; J <= I; ++J)
      A[I][J] = (A[I][J] + A[I][K] * A[K][J] + A[K][K]) % 1000;
}

static void permute(int **To, int **From, const int *Order, int Count) {
  [[parallel]] for (int I = 0; I < Count; ++I) // expect: parallel
    for (int J = 0; J < Count; ++J)
      To[I][J] = From[I][Order[J]];
}

static long distances(int **A, int Count) {
  long Total = 0;
  [[parallel]] for (int I = 0; I < Count; ++I) // expect: parallel
    Total += (A[I] - A[0]) * I + A[I][1];
  return Total;
}

static void square(Matrix &A) {
  [[parallel]] for (auto &Row : A) // expect: parallel
    for (int &X : Row)
      X = X * X % 1000;
}

static void add(Matrix &A, const Matrix &B) {
  [[parallel]] for (std::size_t I = 0; I < A.size(); ++I) // expect: parallel
    for (std::size_t J = 0; J < A[I].size(); ++J)
      A[I][J] += B[I][J];
}

static void print(auto &A) {
  unsigned long Sum = 0;
  for (int I = 0; I < N; ++I)
    for (int J = 0; J < N; ++J)
      Sum = Sum * 31 + A[I][J];
  std::printf("%lu\n", Sum);
}

static void exercise(auto PlaceOfRow) {
  int *Block = static_cast<int *>(std::malloc(sizeof(int) * 8 * N * N)), *A[N], *B[N], Order[N];
  for (int I = 0; I < N; ++I) {
    A[I] = Block + N * PlaceOfRow(I, 0);
    B[I] = Block + N * PlaceOfRow(I, 1);
    Order[I] = 7 * I % N;
    for (int J = 0; J < N; ++J)
      A[I][J] = B[I][J] = I * J % 11;
  }
  for (int Round = 0; Round < 4; ++Round) {
    smooth(B, A, N);
    mirror(B, N);
    smooth(A, B, N);
    eliminate(A, Round, N);
    if (Round == 1)
      std::swap(A[3], A[N - 2]);
    if (Round == 2)
      permute(B, A, Order, N);
  }
  std::printf("%ld\n", distances(A, N));
  print(A);
  print(B);
  std::free(Block);
}

int main() {
  // From one block each. Once two rows are swapped, they cannot move for a loop that subtracts them.
  // CHECK: kernel smooth_{{[0-9]+}}_flat
  // CHECK: kernel mirror_{{[0-9]+}}_flat
  // CHECK: kernel eliminate_{{[0-9]+}}_flat
  // CHECK-COUNT-6: kernel smooth_{{[0-9]+}}_flat
  // CHECK-NOT: distances_{{[0-9]+}}_flat
  exercise([](int I, int Which) { return Which * N + I; });
  // Backwards, in turns, and with holes.
  // CHECK-COUNT-8: kernel smooth_{{[0-9]+}}_flat
  exercise([](int I, int Which) { return Which * N + N - 1 - I; });
  // CHECK-COUNT-8: kernel smooth_{{[0-9]+}}_flat
  exercise([](int I, int Which) { return 2 * I + Which; });
  // CHECK-COUNT-8: kernel smooth_{{[0-9]+}}_flat
  exercise([](int I, int Which) { return 3 * Which * N + I + I / 9 * 5; });

  // CHECK: kernel square_{{[0-9]+}}_flat
  // CHECK: kernel add_{{[0-9]+}}_flat
  Matrix A(N, std::vector<int>(N, 7)), B(N, std::vector<int>(N + 1, 3));
  square(A);
  add(A, B);
  // Ragged rows have no flat form.
  // CHECK-NOT: _flat
  A[5].push_back(9);
  square(A);
  add(A, B);
  print(A);
  std::printf("%d\n", A[5][N]);
}
