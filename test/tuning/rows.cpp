// Rows that each iteration walks alone go through the group's memory, with their bits unchanged.
// RUN: %check-run --build 'opencl,oclgrind,opencl-slices,opencl-chunks -O2' %s | FileCheck %s
#include "Inputs/data.h"

void solve(int Systems, int Length, const float *Lower, const float *Upper, float *X) {
  [[parallel]] for (int System = 0; System < Systems; ++System) { // expect: parallel
    int At = System * Length;
    float Ratio[80];
    Ratio[0] = Upper[At] / 32;
    for (int I = 1; I < Length; ++I) {
      float Pivot = 32 - Lower[At + I] * Ratio[I - 1];
      Ratio[I] = Upper[At + I] / Pivot;
      X[At + I] = (X[At + I] - Lower[At + I] * X[At + I - 1]) / Pivot;
    }
    for (int I = Length - 2; I >= 0; --I)
      X[At + I] -= Ratio[I] * X[At + I + 1];
  }
}

void downColumns(size_t Height, size_t Width, unsigned *Out, const short *In) {
  [[parallel]] for (size_t X = 0; X < Width; ++X) { // expect: parallel
    Out[X] = 1;
    for (size_t Y = 3; Y < Height - 1; ++Y)
      Out[Y * Width + X] = 3 * Out[(Y - 1) * Width + X] + Out[(Y - 3) * Width + X] +
                           5 * Out[(Y + 1) * Width + X] + In[(Y + 1) * Width + X] -
                           In[(Y - 2) * Width + X];
  }
}

struct Sample {
  double Value;
  unsigned Hash;
  char Flag;
};

unsigned someRows(int Planes, int Rows, int Length, Sample *Samples, const int *Mask) {
  unsigned Total = 0;
  [[parallel]] for (int Plane = 0; Plane < Planes; ++Plane) // expect: parallel
    for (int Row = 0; Row < Rows; ++Row) {
      if (Mask[Plane * Rows + Row] < 3)
        continue;
      int At = (Plane * Rows + Row) * Length;
      for (int I = 1; I < Length; ++I) {
        Samples[At + I].Hash = Samples[At + I - 1].Hash * 3 + Samples[At + I].Flag;
        Samples[At + I].Value = Samples[At + I - 1].Value / 3 + Samples[At + I].Hash;
      }
      Total += Samples[At + Length - 1].Hash;
    }
  return Total;
}

void sweeps(int Rows, int Length, int Stride, unsigned *X) {
  [[parallel]] for (int Row = 0; Row < Rows; ++Row) // expect: parallel
    for (int Sweep = 0; Sweep < 3; ++Sweep) {
      unsigned Last = Sweep;
      for (int I = 0; I < Length; ++I)
        Last = X[Row * Length + I * Stride] += 3 * Last;
    }
}

void sometimesStored(int Rows, int Length, unsigned *Out, const int *In) {
  [[parallel]] for (int Row = 0; Row < Rows; ++Row) { // expect: parallel
    unsigned Hash = 0;
    for (int I = 1; I < Length; ++I)
      if (In[Row * Length + I] > 4)
        Out[Row * Length + I] = Hash = 3 * Out[Row * Length + I - 1] + Hash;
  }
}

int main() {
  const int Rows = 37, Length = 75, Size = Rows * Length;
  auto Lower = numbers<float>(Size, 1), Upper = numbers<float>(Size, 2),
       X = numbers<float>(Size, 3);
  // CHECK-COUNT-2: kernel solve_{{[0-9]+}}_rows,
  solve(Rows, Length, Lower.data(), Upper.data(), X.data()), show(X);
  solve(32, 65, Lower.data(), Upper.data(), X.data()), show(X);
  // CHECK: kernel solve_{{[0-9]+}},
  solve(Rows, 2, Lower.data(), Upper.data(), X.data()), show(X);

  auto Hashes = numbers<unsigned>(Size, 4);
  // CHECK: kernel downColumns_{{[0-9]+}}_rows,
  downColumns(Length, Rows, Hashes.data(), numbers<short>(Size, 5).data()), show(Hashes);

  std::vector<Sample> Samples(Size);
  for (int At = 0; At < Size; ++At)
    Samples[At].Flag = At % 7;
  // CHECK: kernel someRows_{{[0-9]+}}_rows,
  std::printf("%u\n", someRows(5, 7, Length, Samples.data(), numbers<int>(35, 6).data()));
  show(Samples);

  // CHECK: kernel sweeps_{{[0-9]+}}_rows,
  sweeps(Rows, Length, 1, Hashes.data()), show(Hashes);
  // CHECK: kernel sweeps_{{[0-9]+}},
  sweeps(Rows, Length, 0, Hashes.data()), show(Hashes);
  // CHECK: kernel sometimesStored_{{[0-9]+}}_rows,
  sometimesStored(Rows, Length, Hashes.data(), numbers<int>(Size, 7).data()), show(Hashes);
}
