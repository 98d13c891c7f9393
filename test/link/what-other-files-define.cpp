// Each kind of thing that a loop may reach in another file.
// RUN: %check-run --build 'cpu,opencl -O2' --build 'cpu -O0 -g' %s
// RUN: env PARLOOP_DEVICE=cpu PARLOOP_LOG=launches %t.run/program0 2>&1 | FileCheck %s
// CHECK: shapes.cpp:{{[0-9]+}}: launch: cpu
// with: shapes.cpp
#include "Inputs/shapes.h"

#include <cstdio>

constexpr int N = 600;
static std::vector<double> Out(N);
static int Bias = 100;
int Cells[N + 1];

static void report() {
  double Sum = 0;
  for (int I = 0; I < N; ++I)
    Sum += Out[I] * (I % 7 + 1);
  std::printf("%.4f\n", Sum);
}

bool isEven(unsigned Number) { return Number == 0 || isOdd(Number - 1); }
static double cube(double X) { return X * X * X; }

int main() {
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    cellOf(Out, I) = (Point(I, 1) + Point(2, I)).norm() + triple<float>(I) + initialOf(I);
  report();

  std::unique_ptr<Shape> Shapes[] = {makeShape(0), makeShape(1), makeShape(2)};
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    Out[I] = Shapes[I % 3]->area(I) + areaOfOwnShape(I);
  report();

  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    Out[I] = digitsOf(I + 1).back() + isOdd(I % 9) + integrate(cube, I);
  report();

  for (int Round = 0; Round < 3; ++Round) {
    [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
      Out[I] = lookUp(I) + Bias + readShared() + shared();
    report();
    setBias(Round + 4);
    Bias += ++shared();
  }

  forEach(N, [](int I) { Out[I] = 2 * I; });
  report();

  // Both files name one array.
  [[parallel]] for (int I = 0; I < N; ++I) // expect: sequential
    Cells[I + 1] = readCell(I) / 2 + I;
  std::printf("%d\n", Cells[N]);
}
