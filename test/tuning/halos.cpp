// Wide windows read a tile in the group's memory, whatever happens at the edges.
// RUN: %check-run --build 'opencl,oclgrind,opencl-slices,opencl-chunks -O2' %s | FileCheck %s
#include "Inputs/data.h"

#include <algorithm>

void clamped(int Height, int Width, int *Out, const int *In, const int *Filter) {
  [[parallel]] for (int Y = 0; Y < Height; ++Y) // expect: parallel
    for (int X = 0; X < Width; ++X) {
      int Sum = 0;
      for (int J = -1; J <= 1; ++J)
        for (int I = -2; I <= 2; ++I)
          Sum += Filter[(J + 1) * 5 + I + 2] *
                 In[std::clamp(Y + J, 0, Height - 1) * Width + std::clamp(X + I, 0, Width - 1)];
      Out[Y * Width + X] = Sum;
    }
}

void guarded(unsigned Height, unsigned Width, int *Out, const short *In, const int *Filter) {
  [[parallel]] for (unsigned Y = 0; Y < Height; ++Y) // expect: parallel
    for (unsigned X = 0; X < Width; ++X) {
      int Sum = 0;
      for (unsigned J = 0; J < 2; ++J)
        for (unsigned I = 0; I < 6; ++I)
          if (Y + J - 1 < Height && X + I - 3 < Width)
            Sum += Filter[J * 6 + I] * In[(Y + J - 1) * Width + X + I - 3];
      Out[Y * Width + X] = Sum;
    }
}

int cross(int Images, int Height, int Width, double *Out, const double *In) {
  int Above = 0;
  [[parallel]] for (int Image = 0; Image < Images; ++Image) // expect: parallel
    for (int Y = 2; Y < Height - 2; ++Y)
      for (int X = 2; X < Width - 2; ++X) {
        const double *At = In + (Image * Height + Y) * Width + X;
        double Value = At[-2] / 3 + At[-1] - At[0] / 7 + At[1] - At[2] + At[-2 * Width] / 5 +
                       At[-Width] - At[Width] + At[2 * Width];
        Out[(Image * Height + Y) * Width + X] = Value;
        Above += Value > 1;
      }
  return Above;
}

void periodicRows(size_t Height, size_t Width, unsigned *Out, const int *In) {
  [[parallel]] for (size_t Y = 0; Y < Height; ++Y) // expect: parallel
    for (size_t X = 0; X < Width; ++X) {
      unsigned Hash = 0;
      for (size_t I = 0; I < 7; ++I)
        Hash = 3 * Hash + In[Y * Width + (X + Width + 3 - I) % Width];
      Out[Y * Width + X] = Hash;
    }
}

void channels(int Images, int Channels, int Side, int *Out, const int *In) {
  [[parallel]] for (int Image = 0; Image < Images; ++Image) // expect: parallel
    for (int Channel = 0; Channel < Channels; ++Channel)
      for (int Y = 0; Y < Side - 1; ++Y)
        for (int X = 0; X < Side - 4; ++X) {
          int At = ((Image * Channels + Channel) * Side + Y) * Side + X, Largest = 0;
          for (int J = 0; J < 2; ++J)
            for (int I = 0; I < 5; ++I)
              Largest = std::max(Largest, In[At + J * Side + I] * (I + J + Channel));
          Out[At] = Largest;
        }
}

int main() {
  const int Height = 53, Width = 131, Size = Height * Width;
  auto In = numbers<int>(Size, 1), Out = numbers<int>(Size, 2), Filter = numbers<int>(15, 3);
  // CHECK-COUNT-2: kernel clamped_{{[0-9]+}}_halos,
  clamped(Height, Width, Out.data(), In.data(), Filter.data()), show(Out);
  clamped(17, 1, Out.data(), In.data(), Filter.data()), show(Out);
  // CHECK: kernel guarded_{{[0-9]+}}_halos,
  guarded(Height, Width, Out.data(), numbers<short>(Size, 4).data(), Filter.data()), show(Out);
  std::vector<double> Images(3 * 23 * 19);
  // CHECK: kernel cross_{{[0-9]+}}_halos,
  std::printf("%d\n", cross(3, 23, 19, Images.data(), numbers<double>(Images.size(), 5).data()));
  show(Images);
  std::vector<unsigned> Hashes(Size);
  // CHECK: kernel periodicRows_{{[0-9]+}}_halos,
  periodicRows(19, Width, Hashes.data(), In.data()), show(Hashes);
  // CHECK: kernel channels_{{[0-9]+}}_halos,
  channels(2, 3, 21, Out.data(), In.data()), show(Out);
}
