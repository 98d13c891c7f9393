// A nest that is typed against the layout of its arrays gets the kernels of one that follows it.
// RUN: %check-run --build 'opencl,oclgrind,opencl-slices -O2' %s | FileCheck %s
#include "Inputs/data.h"

void smooth(int Height, int Width, int *Out, const int *In) {
  [[parallel]] for (int X = 1; X < Width - 1; ++X) // expect: parallel
    for (int Y = 1; Y < Height - 1; ++Y)
      Out[Y * Width + X] = In[(Y - 1) * Width + X] + 2 * In[(Y + 1) * Width + X] +
                           3 * In[Y * Width + X - 1] + 4 * In[Y * Width + X];
}

void planeSums(int Planes, int Side, float *Sums, const float *In) {
  [[parallel]] for (int P = 0; P < Planes; ++P) { // expect: parallel
    float Sum = 0;
    for (int X = 0; X < Side; ++X)
      for (int Y = 0; Y < Side; ++Y)
        Sum += In[(P * Side + Y) * Side + X];
    Sums[P] = Sum;
  }
}

void firstLargest(int Planes, int Side, int *Places, const int *In) {
  [[parallel]] for (int P = 0; P < Planes; ++P) { // expect: parallel
    int Largest = -1, Place = 0;
    for (int X = 0; X < Side; ++X)
      for (int Y = 0; Y < Side; ++Y)
        if (In[(P * Side + Y) * Side + X] > Largest)
          Largest = In[(P * Side + Y) * Side + X], Place = Y * Side + X;
    Places[P] = Place;
  }
}

void move(size_t Count, size_t Members, float *Records) {
  [[parallel]] for (size_t I = 0; I < Count; ++I) // expect: parallel
    for (size_t Axis = 0; Axis < 3; ++Axis)
      Records[I * Members + Axis] += Records[I * Members + 3 + Axis];
}

int main() {
  constexpr int Side = 21;
  auto In = numbers<int>(3 * Side * Side, 1), Out = In;
  // CHECK: kernel smooth_{{[0-9]+}}_windows,
  smooth(3 * Side, Side, Out.data(), In.data()), show(Out);

  // Only the order of the original keeps the first plane's sum finite.
  auto Terms = numbers<float>(3 * Side * Side, 2);
  for (int K = 0; K < Side * Side; ++K)
    Terms[K] = K < 2 * Side ? (K < Side ? 3e38F : -3e38F) : 0;
  std::vector<float> Sums(3);
  // CHECK: kernel planeSums_{{[0-9]+}}_teams,
  planeSums(3, Side, Sums.data(), Terms.data()), show(Sums);
  // A search keeps its order, which settles its ties.
  firstLargest(3, Side, Out.data(), In.data()), show(Out);

  auto Records = numbers<float>(150 * 7, 3);
  // CHECK: kernel move_{{[0-9]+}}_structs,
  move(150, 7, Records.data()), show(Records);
}
