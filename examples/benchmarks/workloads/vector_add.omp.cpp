#include "../harness/openmp.h"

#include "vector_add.cpp"

void add(int n, const float *b, const float *c, float *a) {
  OMP_DATA(map(to : b[:n], c[:n]) map(from : a[:n])) {
    OMP_FOR()
    for (int i = 0; i < n; ++i)
      a[i] = b[i] + c[i];
  }
}

struct OpenMp : VectorAdd {
  using VectorAdd::VectorAdd;
  void run() { add(n, b.data(), c.data(), a.data()); }
};

BENCHMARK_MAIN(OpenMp)
