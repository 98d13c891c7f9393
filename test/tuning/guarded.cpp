// Checks and exits do not keep a loop from its tuned kernels, and a miss in one of them is undone.
// RUN: env PARLOOP_TUNING=always PARLOOP_LOG=launches %check-run --build 'opencl,oclgrind -O2' %s | FileCheck %s
#include <cassert>
#include <cstdio>
#include <vector>

constexpr int N = 96;

void product(const std::vector<float> &A, const std::vector<float> &B, std::vector<float> &C) {
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    for (int J = 0; J < N; ++J) {
      float Sum = 0;
      for (int K = 0; K < N; ++K)
        Sum += A.at(I * N + K) * B.at(K * N + J);
      C.at(I * N + J) = Sum;
    }
}

void sparse(const int *Starts, const int *Columns, const int *X, int *Y) {
  [[parallel]] for (int Row = 0; Row < N; ++Row) { // expect: parallel
    int Sum = 0;
    for (int K = Starts[Row]; K < Starts[Row + 1]; ++K)
      Sum += X[Columns[K]];
    assert(Sum >= 0);
    Y[Row] += Sum;
  }
}

// Addresses that are kept as numbers make no table of rows, so these stay behind pointers.
void smooth(const int *const *In, const size_t *Out) {
  [[parallel]] for (int I = 1; I < N - 1; ++I) // expect: parallel
    for (int J = 0; J < N; ++J)
      reinterpret_cast<int *>(Out[I])[J] = In[I - 1][J] + In[I + 1][J];
}

int main() {
  std::vector<float> A(N * N, 1), B(N * N, 2), C(N * N);
  // CHECK: kernel product_{{[0-9]+}}_tiles
  product(A, B, C);
  std::printf("%g\n", C[N + 1]);

  // The second launch reaches far before X, where nothing led the first to look.
  std::vector<int> Starts(N + 1), Columns(20 * N), Pool(100000, 3), Y(N);
  for (int Row = 0; Row <= N; ++Row)
    Starts[Row] = 20 * Row;
  for (int Column : {5, 5, -70000, -70000}) {
    Columns[7 * N] = Column;
    sparse(Starts.data(), Columns.data(), &Pool[90000], Y.data());
    Pool[20000] += 1;
  }
  // CHECK: kernel sparse_{{[0-9]+}}_inspect,
  // CHECK-NEXT: kernel sparse_{{[0-9]+}}_teams,
  // CHECK-NEXT: kernel sparse_{{[0-9]+}}_inspect,
  // CHECK-NEXT: kernel sparse_{{[0-9]+}}_teams,
  std::printf("%d %d\n", Y[0], Y[7 * N / 20]);

  std::vector<int *> In(N);
  std::vector<size_t> Out(N);
  for (int I = 0; I < N; ++I) {
    In[I] = &Pool[10000 + I * 5 % N * N];
    Out[I] = reinterpret_cast<size_t>(&Pool[50000 + I * N]);
  }
  for (int Step = 0; Step < 2; ++Step)
    smooth(In.data(), Out.data());
  // CHECK-NEXT: kernel smooth_{{[0-9]+}}_inspect,
  // CHECK-NEXT: kernel smooth_{{[0-9]+}}_spread,
  std::printf("%d\n", Pool[50000 + 5 * N + 7]);
}
