// Hand-written PTX. Without a GPU, its arguments are checked against a driver that runs nothing.
// RUN: %cxx -O2 %s -o %t
// RUN: %if ptxas %{ ptxas -arch=sm_80 -o %t.cubin %S/Inputs/kernels.ptx %}
// RUN: env LD_LIBRARY_PATH=%build/test/unit/runtime/mock %t %S/Inputs/kernels.ptx | FileCheck %s
// RUN: %if cuda %{ env PARLOOP_DEVICE=cuda %t %S/Inputs/kernels.ptx run | FileCheck %s --check-prefixes=CHECK,GPU %}
// RUN: env CUDA_VISIBLE_DEVICES= not %t %S/Inputs/kernels.ptx | FileCheck %s --check-prefix=NONE
#include "Inputs/expect.h"

using namespace parloop;

static void run(const kernel &Scale, const kernel &Mirror) {
  const int N = 100003;
  std::vector<float> A(N), C(N);
  [[parallel]] for (int I = 0; I < N; ++I) A[I] = I;
  Scale(N, in(A), out(C), 2.0f);
  [[parallel]] for (int I = 0; I < N; ++I) C[I] += A[I];
  // GPU: 3 300006
  std::printf("%g %g\n", C[1], C[N - 1]);

  buffer<int> Row(std::vector{1, 2, 3, 4, 5, 6});
  Mirror(6, group{3}, inout(Row), local<int>(3));
  // GPU: 3 6
  std::printf("%d %d\n", Row.download()[0], Row.download()[3]);
  // GPU: kernel 'mirror': cannot launch the kernel
  expect<launch_error>([&] { Mirror(4096, group{4096}, inout(Row), local<int>(3)); });
  // GPU: kernel 'k' on cuda:0: cannot build the kernel
  expect<build_error>([] { kernel(".version 7.0\n.target sm_70\nnonsense", "k"); });
}

int main(int Count, char **Arguments) try {
  kernel Scale = kernel::from_file(Arguments[1], "scale"), Mirror = kernel::from_file(Arguments[1], "mirror");
  std::vector<float> A(8);
  // CHECK: kernel 'scale': it takes 3 arguments, but was given 1
  expect<launch_error>([&] { Scale(8, in(A)); });
  // CHECK: argument 3 is a 4-byte integer, but parameter 'factor' is .f32
  expect<launch_error>([&] { Scale(8, in(A), out(A), 3); });
  // CHECK: argument 2 is a 4-byte float, but parameter 'c' is .u64
  expect<launch_error>([&] { Scale(8, in(A), 3.0f, 3.0f); });
  // CHECK: argument 1 is an 8-byte integer, but parameter 'a' is a pointer
  expect<launch_error>([&] { Mirror(8, 3L); });
  if (Count > 2)
    run(Scale, Mirror);
} catch (const device_error &Error) {
  // NONE: kernel 'scale' has no suitable device: PTX needs a CUDA device
  std::puts(Error.what());
  return 1;
}
