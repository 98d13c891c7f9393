// Containers and helpers leave no trace in the printed kernel.
// RUN: %cxx -std=c++20 --print-kernel -fsyntax-only %s | FileCheck %s
// RUN: %cxx -std=c++20 -stdlib=libc++ --print-kernel -fsyntax-only %s | FileCheck %s
#include <algorithm>
#include <vector>

// CHECK: // {{.*}}keeps-the-users-names.cpp:[[@LINE+4]]
// CHECK-LABEL: __kernel void add_
// CHECK: C[I] = A[I] + B[I];
void add(std::vector<float> &C, const std::vector<float> &A, const std::vector<float> &B, int N) {
  [[parallel]] for (int I = 0; I < N; ++I) C[I] = A[I] + B[I];
}

// CHECK-LABEL: __kernel void rows_
// CHECK: float Sum = 0.0f;
// CHECK-NEXT: for (int K = 0; K < Width; ++K) {
// CHECK-NEXT: Sum += Cells[Row * Width + K];
// CHECK: Totals[Row] = Sum < 0.0f ? 0.0f : Sum;
struct Table {
  int Height, Width;
  std::vector<float> Cells, Totals;

  float at(int Y, int X) const { return Cells[Y * Width + X]; }
  void rows() {
    [[parallel]] for (int Row = 0; Row < Height; ++Row) {
      float Sum = 0;
      for (int K = 0; K < Width; ++K)
        Sum += at(Row, K);
      Totals[Row] = std::max(Sum, 0.0F);
    }
  }
};
