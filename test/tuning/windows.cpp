// Neighbouring windows share their loads, whatever happens at the edges.
// RUN: %check-run --build 'opencl,oclgrind,opencl-slices,opencl-chunks -O2' %s | FileCheck %s
#include "Inputs/data.h"

#include <algorithm>

void clamped(int Height, int Width, int *Out, const int *In, const int *Filter) {
  [[parallel]] for (int Y = 0; Y < Height; ++Y) // expect: parallel
    for (int X = 0; X < Width; ++X) {
      int Sum = 0;
      for (int J = -2; J <= 2; ++J)
        for (int I = -1; I <= 1; ++I)
          Sum += Filter[(J + 2) * 3 + I + 1] *
                 In[std::clamp(Y + J, 0, Height - 1) * Width + std::clamp(X + I, 0, Width - 1)];
      Out[Y * Width + X] = Sum;
    }
}

void guarded(unsigned Height, unsigned Width, short *Out, const unsigned char *In) {
  [[parallel]] for (unsigned Y = 0; Y < Height; ++Y) // expect: parallel
    for (unsigned X = 0; X < Width; ++X) {
      unsigned Hash = 0;
      for (unsigned J = 0; J < 3; ++J)
        for (unsigned I = 0; I < 3; ++I) {
          if (Y + J - 1 >= Height || X + I - 1 >= Width)
            continue;
          Hash = 3 * Hash + In[(Y + J - 1) * Width + X + I - 1];
        }
      Out[Y * Width + X] = Hash;
    }
}

void periodic(size_t N, float *Out, const float *In) {
  [[parallel]] for (size_t Z = 0; Z < N; ++Z) // expect: parallel
    for (size_t Y = 0; Y < N; ++Y)
      for (size_t X = 0; X < N; ++X) {
        auto At = [&](size_t K, size_t J, size_t I) { return In[(K % N * N + J % N) * N + I % N]; };
        Out[(Z * N + Y) * N + X] = At(Z + 1, Y, X) / 3 + At(Z + N - 1, Y, X) / 5 +
                                   At(Z, Y + 1, X) / 7 + At(Z, Y + N - 1, X) - At(Z, Y, X + 1) +
                                   At(Z, Y, X);
      }
}

void masked(int N, int *Out, const int *In) {
  [[parallel]] for (int Y = N - 1; Y >= 0; --Y) // expect: parallel
    for (int X = 0; X < N; ++X)
      Out[Y * N + X] =
          In[((Y - 1) & (N - 1)) * N + X] + 3 * In[((Y + 1) & (N - 1)) * N + X] + 5 * In[Y * N + X];
}

static int mirror(int At, int Count) {
  return At < 0 ? -At : At >= Count ? 2 * Count - 2 - At : At;
}

void anyRadius(int Height, int Width, int Radius, unsigned *Out, const int *In) {
  [[parallel]] for (int Y = 0; Y < Height; ++Y) // expect: parallel
    for (int X = 0; X < Width; ++X) {
      unsigned Hash = 0;
      for (int J = -Radius; J <= Radius; ++J)
        for (int I = -Radius; I <= Radius; ++I)
          Hash = 3 * Hash + In[mirror(Y + J, Height) * Width + mirror(X + I, Width)];
      Out[Y * Width + X] = Hash;
    }
}

void cutShort(int Height, int Width, unsigned *Out, const int *In) {
  [[parallel]] for (int Y = 0; Y < Height; ++Y) // expect: parallel
    for (int X = 0; X < Width; ++X) {
      int Top = std::max(Y - 1, 0), Bottom = std::min(Y + 2, Height);
      int Left = std::max(X - 2, 0), Right = std::min(X + 3, Width);
      unsigned Hash = 0;
      for (int J = Top; J < Bottom; ++J)
        for (int I = Left; I < Right; ++I)
          Hash = 3 * Hash + In[J * Width + I];
      Out[Y * Width + X] = Hash;
    }
}

int inPlace(int Height, int Width, int *Field, const int *In, const int *Mask) {
  int Total = 0;
  [[parallel]] for (int Y = 1; Y < Height - 1; ++Y) // expect: parallel
    for (int X = 0; X < Width; ++X) {
      int At = Y * Width + X;
      Field[At] += In[At - Width] - In[At];
      if (Mask[At] > 3)
        Field[At] *= In[At + Width];
      Total += Field[At];
    }
  return Total;
}

// With two pointers to follow, it has no flat form.
void behindPointers(int Height, int Width, int ***Out, int **In) {
  [[parallel]] for (int Y = 1; Y < Height - 1; ++Y) // expect: parallel
    for (int X = 1; X < Width - 1; ++X)
      (*Out[Y])[X] = In[Y - 1][X] + 2 * In[Y + 1][X] + 3 * In[Y][X - 1] + 4 * In[Y][X];
}

int main() {
  const int Height = 43, Width = 11, Size = Height * Width;
  auto In = numbers<int>(Size, 1), Out = numbers<int>(Size, 2);
  // CHECK: kernel clamped_{{[0-9]+}}_windows,
  clamped(Height, Width, Out.data(), In.data(), numbers<int>(15, 3).data()), show(Out);
  // CHECK: kernel clamped_{{[0-9]+}},
  clamped(3, 2, Out.data(), In.data(), numbers<int>(15, 3).data()), show(Out);
  std::vector<short> Shorts(Size);
  // CHECK: kernel guarded_{{[0-9]+}}_windows,
  guarded(Height, Width, Shorts.data(), numbers<unsigned char>(Size, 4).data()), show(Shorts);
  std::vector<float> Cube(13 * 13 * 13);
  // CHECK: kernel periodic_{{[0-9]+}}_windows,
  periodic(13, Cube.data(), numbers<float>(Cube.size(), 5).data()), show(Cube);
  std::vector<int> Square(32 * 32 + 1);
  // CHECK: kernel masked_{{[0-9]+}}_windows,
  masked(32, Square.data() + 1, numbers<int>(Square.size(), 6).data()), show(Square);
  // CHECK: kernel masked_{{[0-9]+}},
  masked(31, Square.data(), numbers<int>(Square.size(), 6).data()), show(Square);
  std::vector<unsigned> Hashes(Size);
  // CHECK: kernel anyRadius_{{[0-9]+}}_windows,
  // CHECK: kernel anyRadius_{{[0-9]+}}_windows_of_3,
  // CHECK: kernel anyRadius_{{[0-9]+}}_halos_of_5,
  // CHECK: kernel anyRadius_{{[0-9]+}}_halos_of_7,
  // CHECK: kernel anyRadius_{{[0-9]+}}_halos_of_9,
  // CHECK: kernel anyRadius_{{[0-9]+}}_windows,
  for (int Radius = 0; Radius <= 5; ++Radius)
    anyRadius(Height, Width, Radius, Hashes.data(), In.data()), show(Hashes);
  // CHECK: kernel cutShort_{{[0-9]+}}_windows,
  cutShort(Height, Width, Hashes.data(), In.data()), show(Hashes);
  // CHECK: kernel inPlace_{{[0-9]+}}_windows,
  std::printf("%d\n", inPlace(Height, Width, Out.data(), In.data(), numbers<int>(Size, 7).data()));
  show(Out);
  std::vector<int *> OutRows, InRows;
  for (int Y = 0; Y < Height; ++Y)
    OutRows.push_back(&Out[Y * Width]), InRows.push_back(&In[(Height - 1 - Y) * Width]);
  std::vector<int **> Handles;
  for (int *&Row : OutRows)
    Handles.push_back(&Row);
  for (int Again = 0; Again < 2; ++Again)
    behindPointers(Height, Width, Handles.data(), InRows.data());
  // CHECK: kernel behindPointers_{{[0-9]+}}_windows,
  show(Out);
}
