// Every independent loop of a nest gets threads, and a near miss falls back to a kernel that is
// right. RUN: %check-run --build 'opencl,oclgrind,opencl-slices,opencl-chunks,cpu,random -O2' %s
// RUN: %cc -O2 %s -o %t
// RUN: env PARLOOP_DEVICE=opencl PARLOOP_TUNING=always PARLOOP_LOG=launches %t 2>&1 | FileCheck %s
#include <stdio.h>
#include <stdlib.h>

enum { Size = 9000 };
static float *X, *Y, *Z, *W;

static void report(const char *Name) {
  double Total = 0;
  for (int I = 0; I < Size; ++I) {
    Total += (X[I] + 2 * Y[I] + 3 * Z[I] + 5 * W[I]) * (I % 101 + 1.0);
    X[I] = I * 7 % 5, Y[I] = I * 3 % 7 - 2, Z[I] = I % 3, W[I] = I % 2;
  }
  printf("%s %.1f\n", Name, Total);
}

// With a leading dimension of 0, all of a row's iterations meet in one element.
// CHECK: kernel by_rows_{{[0-9]+}}_tiles
// CHECK: kernel by_rows_{{[0-9]+}},
static void by_rows(int N, int M, int Step, float *C, const float *A, const float *B) {
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    for (int J = M - 1; J >= 0; --J)
      C[I * M + J * Step] -= 1;
    for (int K = 0; K < N; ++K)
      for (int J = 0; J < M; ++J)
        C[I * M + J * Step] += A[I * N + K] * B[K * M + J];
  }
}

// CHECK: kernel mirrored_{{[0-9]+}}_part2_tiles
static void mirrored(int M, int N, float *C, const float *D) {
  [[parallel]] for (int I = 0; I < M - 1; ++I) { // expect: parallel
    C[I * M + I] = 1;
    for (int J = I + 1; J < M; ++J) {
      C[I * M + J] = 0;
      for (int K = 0; K < N; ++K)
        C[I * M + J] += D[K * M + I] * D[K * M + J];
      C[J * M + I] = C[I * M + J];
    }
  }
}

// The caller sees what the last iteration has left in Sum.
// CHECK: kernel change_basis_{{[0-9]+}}_part2
static void change_basis(int R, int Q, int P, float *A, const float *Basis, float *Sum) {
  [[parallel]] for (int I = 0; I < R; ++I) // expect: parallel
    for (int J = 0; J < Q; ++J) {
      for (int K = 0; K < P; ++K) {
        Sum[K] = 0;
        for (int S = 0; S < P; ++S)
          Sum[K] += A[(I * Q + J) * P + S] * Basis[S * P + K];
      }
      for (int K = 0; K < P; ++K)
        A[(I * Q + J) * P + K] = Sum[K];
    }
}

// R may be V itself, but not V shifted by one.
// CHECK: kernel residual_{{[0-9]+}}_part2
// CHECK: kernel residual_{{[0-9]+}}_part2
// CHECK: kernel residual_{{[0-9]+}},
static void residual(int N, float *R, const float *U, const float *V) {
  float Around[64];
  [[parallel]] for (int I = 1; I < N - 1; ++I) // expect: parallel
    for (int J = 1; J < N - 1; ++J) {
      for (int K = N - 1; K >= 0; --K)
        Around[K] = U[(I * N + J - 1) * N + K] + U[((I + 1) * N + J) * N + K];
      for (int K = N - 2; K >= 1; --K)
        R[(I * N + J) * N + K] = V[(I * N + J) * N + K] - Around[K - 1] - Around[K + 1];
    }
}

// Of equal distances, the first wins.
// CHECK: kernel nearest_{{[0-9]+}}_part2
static void nearest(int N, int K, int D, const float *P, const float *Centres, float *Out) {
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    float Least = 1e30f;
    int At = -1;
    for (int C = 0; C < K; ++C) {
      float Sum = 0;
      for (int F = 0; F < D; ++F)
        Sum += (P[I * D + F] - Centres[C * D + F]) * (P[I * D + F] - Centres[C * D + F]);
      if (Sum < Least)
        Least = Sum, At = C;
    }
    Out[I] = At;
  }
}

// CHECK: kernel largest_{{[0-9]+}}_{{.*}}teams
static void largest(int N, int Length, const float *A, float *Out) {
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    float Top = 3;
    int At = -1;
    for (int K = 0; K < Length; ++K)
      if (A[I * Length + K] > Top)
        Top = A[I * Length + K], At = K;
    Out[I] = 8 * At + Top;
  }
}

// CHECK: kernel attend_{{[0-9]+}}_part4
static void attend(int H, int T, int D, const float *Q, const float *K, float *Scores, float *Out) {
  [[parallel]] for (int Head = 0; Head < H; ++Head) // expect: parallel
    for (int I = 0; I < T; ++I) {
      float Top = -1e30f;
      for (int U = 0; U <= I; ++U) {
        float Sum = 0;
        for (int E = 0; E < D; ++E)
          Sum += Q[(Head * T + I) * D + E] * K[(Head * T + U) * D + E];
        Scores[U] = Sum;
        if (Sum > Top)
          Top = Sum;
      }
      for (int U = 0; U <= I; ++U)
        Scores[U] -= Top;
      for (int E = 0; E < D; ++E) {
        float Sum = 0;
        for (int U = 0; U <= I; ++U)
          Sum += Scores[U] * K[(Head * T + U) * D + E];
        Out[(Head * T + I) * D + E] = Sum;
      }
    }
}

// The factor is read before its element is overwritten.
// CHECK: kernel eliminate_{{[0-9]+}}_part2
static void eliminate(int N, int K, float *A) {
  [[parallel]] for (int I = K + 1; I < N; ++I) { // expect: parallel
    float Factor = A[I * N + K];
    for (int J = 0; J < N; ++J)
      A[I * N + J] -= Factor * A[K * N + J];
  }
}

// Each row needs its neighbours in the last, so a team waits between rows.
// CHECK: kernel wavefront_{{[0-9]+}}_{{.*}}teams
static void wavefront(int Count, int Rows, int Width, float *A) {
  [[parallel]] for (int B = 0; B < Count; ++B) // expect: parallel
    for (int T = 1; T < Rows; ++T)
      for (int I = 1; I < Width - 1; ++I) {
        float *Row = A + (B * Rows + T) * Width;
        Row[I] = Row[I - Width - 1] - Row[I - Width + 1];
      }
}

// CHECK: kernel planes_{{[0-9]+}}_teams
static void planes(int Channels, int Count, int N, const float *A, float *Total) {
  [[parallel]] for (int C = 0; C < Channels; ++C) { // expect: parallel
    float Sum = 0;
    for (int P = 0; P < Count; ++P)
      for (int I = 0; I < N; ++I)
        for (int J = 0; J < N; ++J)
          Sum += A[((P * Channels + C) * N + I) * N + J];
    Total[C] = Sum;
  }
}

// CHECK: kernel blocked_{{[0-9]+}}_
static void blocked(int N, float *C, const float *A, const float *B) {
  [[parallel]] for (int I0 = 0; I0 < N; I0 += 8) // expect: parallel
    for (int K0 = 0; K0 < N; K0 += 8)
      for (int J0 = 0; J0 < N; J0 += 8)
        for (int I = I0; I < (I0 + 8 < N ? I0 + 8 : N); ++I)
          for (int K = K0; K < (K0 + 8 < N ? K0 + 8 : N); ++K)
            for (int J = J0; J < (J0 + 8 < N ? J0 + 8 : N); ++J)
              C[I * N + J] += A[I * N + K] * B[K * N + J];
}

int main(void) {
  float **All[] = {&X, &Y, &Z, &W};
  for (int I = 0; I < 4; ++I)
    *All[I] = calloc(Size, sizeof(float));
  report("start");
  by_rows(21, 35, 1, X, Y, Z), report("by rows");
  by_rows(21, 35, 0, X, Y, Z), report("one column");
  mirrored(35, 11, X, Y), report("mirrored");
  change_basis(3, 5, 17, X, Y, Z), report("basis");
  residual(13, X, Y, Z), report("residual");
  residual(13, X, Y, X), report("in place");
  residual(13, X + 1, Y, X), report("shifted");
  nearest(37, 35, 9, X, Y, Z), report("nearest");
  largest(9, 45, Y, X), report("largest");
  attend(2, 19, 10, X, Y, Z, W), report("attend");
  eliminate(29, 7, X), report("eliminate");
  wavefront(3, 9, 41, X), report("wavefront");
  planes(3, 2, 7, X, Y), report("planes");
  blocked(19, X, Y, Z), report("blocked");
}
