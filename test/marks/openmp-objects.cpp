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

struct Generation {
  int Number = 1;
  Generation() = default;
  Generation(const Generation &Older) : Number(Older.Number + 1) {}
  Generation &operator=(const Generation &) = default;
};

// A private copy gets its value from a constructor.
static void copies(long *Out, int First) {
  Generation Copied, Fresh;
  Fresh.Number = 9;
#pragma omp parallel for firstprivate(Copied)
  for (int I = 0; I < 700; ++I)
    Out[I] += Copied.Number;
#pragma omp parallel for lastprivate(Fresh)
  for (int I = 0; I < 700; ++I)
    Out[I] += Fresh.Number;
#pragma omp parallel for
  for (int I = [&] { return First; }(); I < 700; ++I)
    Out[I] += 1;
}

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
  copies(Whole.Cells.data(), Argc);
  std::printf("%ld\n", std::reduce(Whole.Cells.begin(), Whole.Cells.end()));
}
