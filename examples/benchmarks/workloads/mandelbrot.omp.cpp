#include "../harness/openmp.h"

#include "mandelbrot.cpp"

void mandelbrot(int n, int *image) {
  OMP_DATA(map(from : image[:n * n])) {
    bench::KernelTimer timer;
    OMP_NEST(2, schedule(dynamic))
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
