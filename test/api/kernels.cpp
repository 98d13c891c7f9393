// Hand-written OpenCL C: ranges, arguments, buffers, errors, and sharing data with marked loops.
// RUN: printf '\357\273\277__kernel void one(__global int *a) {\r\n  a[0] = ONE;\r\n}\r\n' > "%t é.cl"
// RUN: %cxx -O2 -Wall -Wextra -Werror %s -o %t
// RUN: env PARLOOP_DEVICE=opencl %t "%t é.cl" | FileCheck %s --check-prefixes=CHECK,RESIDENT
// RUN: env PARLOOP_DEVICE=cpu %t "%t é.cl" | FileCheck %s
// RUN: %if cuda %{ env PARLOOP_DEVICE=cuda %t "%t é.cl" | FileCheck %s %}
// RUN: g++ -std=c++17 -Wno-attributes -I%build/include %s %runtime -pthread -o %t.gcc
// RUN: %t.gcc "%t é.cl" | FileCheck %s
// RUN: mkdir -p %t.none && env OCL_ICD_VENDORS=%t.none %t | FileCheck %s --check-prefix=NONE
#include "Inputs/expect.h"

#include <parloop/parloop.hpp>

#include <numeric>
#include <thread>

using namespace parloop;

static const char *const Source = R"(
__kernel void scale(__global const float *a, __global float *c, float factor) {
  c[get_global_id(0)] = factor * a[get_global_id(0)];
}
__kernel void scribble(__global float *a, __global float *c) {
  c[get_global_id(0)] = a[get_global_id(0)];
  a[get_global_id(0)] = -1;
}
typedef struct { int x, y, z; } weights;
__kernel void place(__global int *at, weights by) {
  size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  at[(z * get_global_size(1) + y) * get_global_size(0) + x] = by.x * x + by.y * y + by.z * z;
}
typedef float real;
__kernel __attribute__((reqd_work_group_size(4, 1, 1))) void fill(__global real *a, real value) {
  a[get_global_id(0)] = value + get_local_size(0);
}
__kernel void mirror(__global int *a, __local int *row) {
  size_t at = get_global_id(1) * get_global_size(0) + get_global_id(0);
  row[get_local_id(0)] = a[at];
  barrier(CLK_LOCAL_MEM_FENCE);
  a[at] = row[get_local_size(0) - 1 - get_local_id(0)];
})";

static void shareWithLoops(const kernel &Scale) {
  const int N = 10007;
  std::vector<float> A(N), C(N, 7);
  Scale(N, in(A), out(C), 1.0f);
  counters Before = read_counters();
  for (int Step = 0; Step < 10; ++Step) {
    [[parallel]] for (int I = 0; I < N; ++I) A[I] = C[I] + I % 2;
    Scale(N, in(A), out(C), 2.0f);
  }
  counters After = read_counters();
  // CHECK: shared 0 2046
  // RESIDENT-SAME: moved 0
  std::printf("shared %g %g moved %d\n", C[0], C[1],
              int(After.bytes_to_device + After.bytes_to_host - Before.bytes_to_device - Before.bytes_to_host));

  // Slices that do not begin a buffer; the rest of an output stays as it was.
  // CHECK: slices 0 0 3069 2046
  Scale(2, in(&A[4], 2), out(&C[101], 5), 3.0f);
  std::printf("slices %g %g %g %g\n", C[100], C[101], C[102], C[103]);
  // CHECK: in place 4092
  Scale(N, in(C), out(C), 2.0f);
  std::printf("in place %g\n", C[1]);
}

static void keepInputs() {
  kernel Scribble(Source, "scribble");
  std::vector<float> A(64), C(64);
  [[parallel]] for (int I = 0; I < 64; ++I) A[I] = I;
  Scribble(64, in(A), out(C));
  [[parallel]] for (int I = 0; I < 64; ++I) C[I] += A[I];
  // CHECK: input 5 10
  std::printf("input %g %g\n", A[5], C[5]);
}

static void useRanges() {
  struct { int X, Y, Z; } By = {1, 10, 100};
  int At[2 * 3 * 4];
  kernel(Source, "place")({4, 3, 2}, out(At), By);
  // CHECK: placed 3 23 123
  std::printf("placed %d %d %d\n", At[3], At[11], At[23]);
  kernel Mirror(Source, "mirror");
  Mirror({4, 6}, group{2, 1}, inout(At), local<int>(2));
  Mirror({0, 6}, inout(At), local<int>(2));
  // CHECK: mirrored 1 0 3 2
  std::printf("mirrored %d %d %d %d\n", At[0], At[1], At[2], At[3]);

  // CHECK: kernel 'mirror': its group size 3 does not divide its range 4
  expect<launch_error>([&] { Mirror({4, 6}, group{3, 1}, inout(At), local<int>(3)); });
  // CHECK: kernel 'mirror': its range is 2-D, but its group is 1-D
  expect<launch_error>([&] { Mirror({4, 6}, group{2}, inout(At), local<int>(2)); });
  // CHECK: kernel 'mirror': cannot launch the kernel {{.*}}group size
  expect<launch_error>([&] { Mirror(1 << 20, group{1 << 20}, inout(At), local<int>(2)); });
  // CHECK: kernel 'mirror': argument 2 asks for 256.0 MiB of local memory
  expect<launch_error>([&] { Mirror(4, inout(At), local<int>(1 << 26)); });
  // CHECK: kernel 'mirror': argument 2 is an output array of 4-byte integers, but parameter 'row' is __local int*
  expect<launch_error>([&] { Mirror(4, inout(At), inout(At)); });
}

static void checkOwnTypes() {
  kernel Fill(Source, "fill");
  float A[8];
  Fill(8, out(A), 3.0f);
  // CHECK: filled 7
  std::printf("filled %g\n", A[7]);
  // CHECK: argument 2 is a 4-byte integer, but parameter 'value' is real
  expect<launch_error>([&] { Fill(8, out(A), 3); });
  // CHECK: argument 1 is an output array of 8-byte floats, but parameter 'a' is real*
  expect<launch_error>([&] { Fill(8, out(std::vector<double>(8)), 3.0f); });
  // CHECK: argument 2 is an 8-byte integer, but parameter 'by' is weights
  expect<launch_error>([] { kernel(Source, "place")(1, out(std::vector<int>(1)), 3L); });
}

static void useBuffers(const kernel &Scale) {
  std::vector<float> Values = {1, 2, 3, 4}, Part(2);
  buffer A(Values);
  buffer<float> C(6);
  Scale(4, in(A), C, 10.0f);
  C.upload(std::array{5.0f}, 5);
  C.download(Part, 3);
  // CHECK: buffers 40 0 5
  std::printf("buffers %g %g %g\n", Part[0], Part[1], C.download()[5]);
  // CHECK: parloop::buffer: 4 elements from element 3 do not fit its 6
  expect<std::out_of_range>([&] { C.upload(Values, 3); });
  // CHECK: cannot allocate
  expect<device_error>([] { buffer<char>(std::size_t{1} << 50); });
}

static void misuse(const kernel &Scale) {
  std::vector<float> A(8), C(8);
  std::vector<int> Whole(8);
  // CHECK: kernel 'scale': it takes 3 arguments, but was given 2
  expect<launch_error>([&] { Scale(8, in(A), out(C)); });
  // CHECK: argument 3 is an 8-byte float, but parameter 'factor' is float
  expect<launch_error>([&] { Scale(8, in(A), out(C), 3.0); });
  // CHECK: argument 3 is a 4-byte integer, but parameter 'factor' is float
  expect<launch_error>([&] { Scale(8, in(A), out(C), 3); });
  // CHECK: argument 2 is a 4-byte float, but parameter 'c' is float*
  expect<launch_error>([&] { Scale(8, in(A), 3.0f, 3.0f); });
  // CHECK: argument 1 is an array of 4-byte integers, but parameter 'a' is const float*
  expect<launch_error>([&] { Scale(8, in(Whole), out(C), 3.0f); });
  // CHECK: argument 1 is an output array of 4-byte floats, but parameter 'a' is const float*
  expect<launch_error>([&] { Scale(8, out(A), out(C), 3.0f); });
  // CHECK: arguments 1 and 2 overlap in part, and one is written
  expect<launch_error>([&] { Scale(4, in(&A[0], 4), out(&A[1], 4), 3.0f); });
  // CHECK: its range is negative
  expect<launch_error>([&] { Scale(-8, in(A), out(C), 3.0f); });
  // CHECK: kernel 'absent' on opencl:0: {{.*}}no kernel of that name
  expect<build_error>([] { kernel(Source, "absent"); });
  // CHECK: the file 'absent.cl' is missing
  expect<build_error>([] { kernel::from_file("absent.cl", "k"); });
  try {
    kernel("__kernel void k() {\n first;\n second;\n}", "k");
  } catch (const build_error &Error) {
    // CHECK: log: {{.*}}
    // CHECK: second
    std::printf("log: %s\n", Error.log().c_str());
  }
}

int main(int Count, char **Arguments) {
  if (Count == 1) {
    // NONE: kernel 'scale' has no suitable device: OpenCL C needs an OpenCL device; the devices are:
    expect<device_error>([] { kernel(Source, "scale"); });
    return 0;
  }
  const kernel Scale(Source, "scale");
  shareWithLoops(Scale);
  keepInputs();
  useRanges();
  checkOwnTypes();
  useBuffers(Scale);
  misuse(Scale);

  std::vector<float> Results(4, 1);
  std::vector<std::thread> Threads;
  for (float &Own : Results)
    Threads.emplace_back([&] {
      for (int Step = 0; Step < 10; ++Step)
        Scale(1, in(&Own, 1), out(&Own, 1), 2.0f);
    });
  for (std::thread &Each : Threads)
    Each.join();
  int One[1] = {};
  kernel::from_file(Arguments[1], "one", "-DONE=1")(1, out(One));
  // CHECK: threads 4096 file 1
  std::printf("threads %g file %d\n", std::accumulate(Results.begin(), Results.end(), 0.0), One[0]);
}
