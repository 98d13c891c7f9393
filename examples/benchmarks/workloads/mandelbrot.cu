#include "../harness/cuda.cuh"
#include "mandelbrot.cpp"

__global__ void draw(int *image, int n) {
  int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (column >= n || row >= n)
    return;
  float cx = -2 + 2.5F * column / n, cy = -1.25F + 2.5F * row / n;
  float x = 0, y = 0;
  int steps = 0;
#pragma unroll 10
  for (; steps < Mandelbrot::limit; ++steps) {
    if (x * x + y * y > 4)
      break;
    float next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
  }
  image[row * n + column] = steps;
}

struct Cuda : Mandelbrot {
  using Mandelbrot::Mandelbrot;
  bench::Buffer<int> gpu_image{image.size()};

  void run() {
    bench::time_kernels([&] {
      // A warp takes a patch of 8 by 4, whose points escape at more nearly one time than a line's.
      draw<<<dim3(bench::blocks(n, 8), bench::blocks(n, 16)), dim3(8, 16)>>>(gpu_image.get(), n);
    });
    gpu_image.download(image.data());
  }
};

BENCHMARK_MAIN(Cuda)
