// With every loop of Eigen marked, a program compiles and gives what the plain build does.
// RUN: %python %S/Inputs/mark_every_loop.py /usr/include/eigen3/Eigen %t.include/Eigen
// RUN: %cxx -std=c++20 -O0 --explain -DEIGEN_DONT_VECTORIZE -isystem %t.include %s -o %t 2> %t.log
// RUN: FileCheck %s --input-file=%t.log --implicit-check-not='does not build'
// RUN: %clangxx -std=c++20 -O0 -DEIGEN_DONT_VECTORIZE -isystem /usr/include/eigen3 %s -o %t.plain
// RUN: %t.plain > %t.expected
// RUN: env PARLOOP_DEVICE=opencl PARLOOP_LOG=off %t | diff %t.expected -
// CHECK: loop runs in parallel
#include <Eigen/Dense>
#include <Eigen/Sparse>
#include <cstdio>

int main() {
  constexpr int N = 12;
  Eigen::MatrixXd A(N, N);
  for (int Row = 0; Row < N; ++Row)
    for (int Column = 0; Column < N; ++Column)
      A(Row, Column) = (Row * 7 + Column * 3) % 11 + (Row == Column ? 40 : 0);
  Eigen::VectorXd B = Eigen::VectorXd::LinSpaced(N, 1, N);
  Eigen::VectorXd X = A.partialPivLu().solve(B);
  Eigen::SparseMatrix<double> Sparse = A.sparseView();
  Eigen::VectorXd Back = Sparse.transpose() * X;
  std::printf("%.6f %.6f %.6f\n", X.sum(), (A * A).trace(), Back.cwiseAbs().maxCoeff());
}
