// Directives in templates, methods and lambdas, with objects in their clauses.
// RUN: env OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive %check-run --build 'cpu,sequential -O2' %s
// flags: -fopenmp
// parloop-flags: --mark=openmp
#include <cstdio>
#include <numeric>
#include <vector>

template <typename T> struct Field {
  std::vector<T> Cells = std::vector<T>(700, 2);
  int First = 3;

  T scale(const T &By) {
    T Sum = 0;
    std::vector<T> Parts;
#pragma omp parallel for reduction(+ : Sum) private(Parts) // expect: parallel
    for (size_t I = First; I < Cells.size(); ++I) {
      Parts.assign(3, By);
      Sum += Cells[I] *= Parts[I % 3] + I;
    }
    return Sum;
  }
};

int main(int Argc, char **) {
  Field<long> Whole;
  Field<double> Real;
  std::printf("%ld %.1f\n", Whole.scale(3), Real.scale(0.5));
  int Skip = Argc;
  auto Shift = [&Whole, Skip](long By) {
#pragma omp parallel for firstprivate(By) // expect: parallel
    for (auto It = Whole.Cells.begin() + Skip; It < Whole.Cells.end(); ++It)
      *It += By;
  };
  Shift(4);
  std::printf("%ld\n", std::reduce(Whole.Cells.begin(), Whole.Cells.end()));
}
