// On CUDA, consecutive loops become one kernel if no iteration needs another's results. The mock
// driver shows what is built, and only a real GPU that it is right.
// RUN: %cxx -O2 %s -o %t
// DEFINE: %{built} = env LD_LIBRARY_PATH=%build/test/unit/runtime/mock MOCK_CUDA_PRINT=1 \
// DEFINE:   PARLOOP_DEVICE=cuda %t 65539
// RUN: %{built} 0 > %t.ptx && FileCheck %s --check-prefix=FUSED < %t.ptx
// RUN: %{built} 1 | FileCheck %s --check-prefix=FUSED
// RUN: %{built} 2 | FileCheck %s --check-prefix=APART --implicit-check-not=parloop_fused
// RUN: %{built} 3 | FileCheck %s --check-prefix=APART --implicit-check-not=parloop_fused
// RUN: %if ptxas %{ tac %t.ptx | sed '1d; /^\.version/q' | tac > %t.last.ptx %}
// RUN: %if ptxas %{ ptxas -arch=sm_90 %t.last.ptx -o %t.cubin %}
// RUN: %if cuda %{ env PARLOOP_DEVICE=sequential %t 4194307 0 1 2 3 > %t.want %}
// RUN: %if cuda %{ env PARLOOP_DEVICE=cuda %t 4194307 0 1 2 3 | diff %t.want - %}
// FUSED: .entry parloop_fused
// FUSED: done$3:
// APART: .entry
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

static int n;
static std::vector<float> a, b, c;
static std::vector<double> wide;

[[gnu::noinline]] static void blend(float *to, const float *from, float weight, int count) {
  [[parallel]] for (int i = 0; i < count; ++i)
    to[i] = 0.5F * to[i] + weight * from[i];
}

// Different types and counts, a conditional store, and a function with a table of its own.
static void mixed(signed char step) {
  blend(a.data(), b.data(), step, n);
  [[parallel]] for (int i = 0; i < n - 7; ++i)
    wide[i] = a[i] + std::floor(std::sin(b[i] + 0.3) + 2) * step;
  [[parallel]] for (int i = 0; i < n; ++i)
    if (wide[i] > 3)
      c[i] = wide[i];
  blend(b.data(), c.data(), 1e-3F, n - 1);
}

// A row may need any of its own elements.
static void rows(int width) {
  int height = n / width;
  for (int half = 0; half < 2; ++half) {
    float *to = half ? c.data() : b.data();
    [[parallel]] for (int y = 0; y < height; ++y)
      for (int x = 0; x < width; ++x)
        to[y * width + x] = 0.5F * a[y * width + width - 1 - x] + y % 3;
    [[parallel]] for (int y = 0; y < height; ++y)
      for (int x = 0; x < width; ++x)
        a[y * width + x] += 0.25F * to[y * width + width - 1 - x];
  }
}

// The same kernel as above, but each launch needs a neighbour's result, or overwrites its input.
static void shifted() {
  blend(a.data(), b.data() + 1, 0.5F, n - 1);
  blend(b.data(), a.data() + 1, 0.5F, n - 1);
}

static void mirrored() {
  [[parallel]] for (int i = 0; i < n; ++i)
    a[i] = b[i] + 1;
  [[parallel]] for (int i = n - 1; i >= 0; --i)
    b[i] = 0.5F * a[i];
}

int main(int argc, char **argv) {
  n = std::atoi(argv[1]);
  for (int which = 2; which < argc; ++which) {
    int kind = std::atoi(argv[which]);
    a.resize(n);
    for (int i = 0; i < n; ++i)
      a[i] = i % 101;
    b = c = a;
    wide.assign(n, 0);
    for (int step = 0; step < 30; ++step)
      kind == 0 ? mixed(step % 5 - 2) : kind == 1 ? rows(1024) : kind == 2 ? shifted() : mirrored();
    double sum = 0;
    for (int i = 0; i < n; ++i)
      sum += (a[i] + 2 * b[i] + 3 * c[i]) * (i % 7);
    std::printf("%a\n", sum);
  }
}
