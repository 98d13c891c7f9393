#include "../harness/openmp.h"

#include "mandelbrot.cpp"

void mandelbrot(int n, int *image) {
  OMP_DATA(map(from : image[:n * n])) {
#ifdef OFFLOAD
    OMP_NEST(2)
#else
    OMP_FOR(schedule(dynamic))
#endif
    for (int row = 0; row < n; ++row)
      for (int column = 0; column < n; ++column)
        image[row * n + column] = Mandelbrot::escape_time(column, row, n);
  }
}

struct OpenMp : Mandelbrot {
  using Mandelbrot::Mandelbrot;
  void run() { mandelbrot(n, image.data()); }
};

BENCHMARK_MAIN(OpenMp)
