// A thread takes several iterations, with wide accesses only where they are aligned and unaliased.
// RUN: %check-run --build 'opencl,oclgrind,opencl-slices,opencl-chunks,random -O2' %s | FileCheck %s
#include "Inputs/data.h"

void saxpy(int N, float *Y, const float *X) {
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    Y[I] += 2 * X[I];
}

void widen(size_t N, double *Out, const unsigned char *In) {
  [[parallel]] for (size_t I = 0; I < N; ++I) // expect: parallel
    Out[I] = In[I] + I;
}

void smooth(int N, short *Out, const short *In) {
  [[parallel]] for (int I = 2; I < N - 2; ++I) // expect: parallel
    Out[I] = In[I - 2] + 3 * In[I] + 5 * In[I + 1];
}

void laplace(int Height, int Width, float *Out, const float *In) {
  [[parallel]] for (int Y = 1; Y < Height - 1; ++Y) // expect: parallel
    for (int X = 1; X < Width - 1; ++X) {
      int At = Y * Width + X;
      Out[At] = In[At] + 2 * In[At - 1] + 3 * In[At + 1] + 4 * In[At - Width] + 5 * In[At + Width];
    }
}

void reverse(int N, int *Out, const int *In) {
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    Out[I] = In[N - 1 - I];
}

int lastLargest(int N, const int *X) {
  int Largest = -1, Where = -1;
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    if (X[I] >= Largest)
      Largest = X[I], Where = I;
  return Where;
}

void columnSums(int Height, int Width, float *Sums, const float *In) {
  [[parallel]] for (int Y = 0; Y < Height; ++Y) // expect: parallel
    for (int X = 0; X < Width; ++X)
      Sums[X] += In[Y * Width + X];
}

void histogram(int N, int *Counts, double *Weights, const int *Keys) {
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    ++Counts[Keys[I]];
    Weights[Keys[I] % 7] += I;
  }
}

int main() {
  auto X = numbers<float>(400, 1), Y = numbers<float>(400, 2);
  // CHECK: kernel saxpy_{{[0-9]+}}_wide,
  saxpy(203, Y.data(), X.data()), show(Y);
  // CHECK-COUNT-2: kernel saxpy_{{[0-9]+}},
  saxpy(203, Y.data() + 1, X.data()), show(Y);
  saxpy(203, Y.data(), Y.data()), show(Y);

  std::vector<double> Wide(100);
  // CHECK: kernel widen_{{[0-9]+}}_wide,
  widen(99, Wide.data(), numbers<unsigned char>(99, 3).data()), show(Wide);
  std::vector<short> Smooth(101);
  // CHECK: kernel smooth_{{[0-9]+}}_records,
  smooth(101, Smooth.data(), numbers<short>(101, 4).data()), show(Smooth);
  // CHECK: kernel laplace_{{[0-9]+}}_records,
  laplace(11, 28, Y.data(), X.data()), show(Y);
  // CHECK: kernel laplace_{{[0-9]+}}_windows,
  laplace(13, 27, Y.data(), X.data()), show(Y);

  auto Keys = numbers<int>(333, 5, 5000), Counts = numbers<int>(5000, 6);
  // CHECK: kernel reverse_{{[0-9]+}}_spread,
  reverse(333, Counts.data(), Keys.data()), show(Counts);
  // CHECK: kernel lastLargest_{{[0-9]+}}_wide,
  std::printf("%d\n", lastLargest(331, numbers<int>(331, 7).data()));
  // CHECK: kernel columnSums_{{[0-9]+}}_spread,
  columnSums(37, 10, Y.data(), X.data()), show(Y);
  // CHECK: kernel histogram_{{[0-9]+}}_wide,
  histogram(333, Counts.data(), Wide.data(), Keys.data()), show(Counts), show(Wide);
}
