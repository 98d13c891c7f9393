// Threads share an iteration's inner loops, unless a loop carries more than sums and extremes.
// RUN: %check-run --build 'opencl,oclgrind,opencl-slices,opencl-chunks,random -O2' %s | FileCheck %s
#include "Inputs/data.h"

#include <algorithm>

void product(int Rows, int Columns, float *Y, const float *A, const float *X) {
  [[parallel]] for (int R = 0; R < Rows; ++R) { // expect: parallel
    float Sum = Y[R];
    for (int C = 0; C < Columns; ++C)
      Sum += A[R * Columns + C] * X[C];
    Y[R] = Sum;
  }
}

void transposed(int Rows, int Columns, float *Y, const float *A, const float *X) {
  [[parallel]] for (int C = 0; C < Columns; ++C) // expect: parallel
    for (int R = 0; R < Rows; ++R)
      Y[C] -= A[R * Columns + C] * X[R];
}

long sparse(int Rows, long *Y, const int *Start, const int *Column, const int *X) {
  long Total = 0;
  [[parallel]] for (int R = 0; R < Rows; ++R) { // expect: parallel
    Y[R] = R;
    for (int K = Start[R]; K < Start[R + 1]; ++K)
      Y[R] += X[Column[K]];
    Total += Y[R] * R;
  }
  return Total;
}

void normalize(int Rows, int Columns, float *A, float *Peaks) {
  [[parallel]] for (int R = 0; R < Rows; ++R) { // expect: parallel
    if (R % 3 == 1) {
      Peaks[R] = 7;
      continue;
    }
    float *Row = A + R * Columns, Peak = Row[0];
    for (int C = 1; C < Columns; ++C)
      Peak = std::max(Peak, Row[C]);
    Peaks[R] = Peak;
    for (int C = 0; C < Columns; ++C)
      Row[C] -= Peak;
    Row[0] += Row[Columns - 1];
  }
}

void horner(int Rows, int Columns, unsigned *Y, const unsigned *A) {
  [[parallel]] for (int R = 0; R < Rows; ++R) { // expect: parallel
    unsigned Value = 0;
    for (int C = 0; C < Columns; ++C)
      Value = Value * 31 + A[R * Columns + C];
    Y[R] = Value;
  }
}

// The subscript wraps, so iterations that are 256 apart write one element.
void wraps(int Rows, int Columns, int *Y, const int *A) {
  [[parallel]] for (int R = 0; R < Rows; ++R) // expect: parallel
    for (int C = 0; C < Columns; ++C)
      Y[R * 256 + static_cast<unsigned char>(C)] = A[R * Columns + C];
}

// Here too, but only after more iterations than an `int` could count.
void wrapsLate(int Rows, const long *Length, int *Y, const int *A) {
  [[parallel]] for (int R = 0; R < Rows; ++R) { // expect: any
    const long End = Length[R];
    for (long C = 0; C < End; ++C)
      Y[R * 64L + static_cast<unsigned>(C)] = A[R * 64L + C];
  }
}

int main() {
  auto A = numbers<float>(2000, 1), X = numbers<float>(100, 2), Y = numbers<float>(100, 3);
  // CHECK: kernel product_{{[0-9]+}}_wide_teams,
  product(19, 52, Y.data(), A.data(), X.data()), show(Y);
  // CHECK: kernel product_{{[0-9]+}}_teams,
  product(19, 53, Y.data(), A.data(), X.data()), show(Y);
  // CHECK-COUNT-2: kernel transposed_{{[0-9]+}}_teams,
  transposed(70, 23, Y.data(), A.data(), X.data()), show(Y);
  transposed(0, 23, Y.data(), nullptr, nullptr), show(Y);

  std::vector<int> Start = {0, 3, 3, 40, 41, 90};
  std::vector<long> Sums(5);
  auto Column = numbers<int>(90, 4, 50), Values = numbers<int>(50, 5);
  // CHECK: kernel sparse_{{[0-9]+}}_teams,
  std::printf("%ld\n", sparse(5, Sums.data(), Start.data(), Column.data(), Values.data()));
  show(Sums);

  // Of zeros with both signs, the first is the peak.
  for (size_t K = 0; K < A.size(); ++K)
    A[K] = A[K] > 6 ? (K % 3 ? 0.0F : -0.0F) : -1 - A[K];
  // CHECK: kernel normalize_{{[0-9]+}}_teams,
  normalize(21, 37, A.data(), Y.data()), show(A), show(Y);

  std::vector<unsigned> Hashes(9);
  // CHECK: kernel horner_{{[0-9]+}}_rows,
  horner(9, 40, Hashes.data(), numbers<unsigned>(360, 6).data()), show(Hashes);

  std::vector<int> Ring(3 * 256);
  // CHECK: kernel wraps_{{[0-9]+}},
  wraps(3, 300, Ring.data(), numbers<int>(900, 7).data()), show(Ring);
  const long Lengths[] = {64, 20, 41};
  // CHECK: kernel wrapsLate_{{[0-9]+}}_inspect,
  wrapsLate(3, Lengths, Ring.data(), numbers<int>(192, 8).data()), show(Ring);
}
