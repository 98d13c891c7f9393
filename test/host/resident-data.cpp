// A body that the host compiler has built reads and writes data that is on a device.
// RUN: %check-run --build 'opencl,auto -O2' %s
#include <cstdio>
#include <vector>

[[gnu::weak]] float hidden(const float *x, int i) { return x[i] / 2; }

int main() {
  int n = 100000;
  std::vector<float> a(n, 1), b(n);
  long double total = 0;
  for (int step = 0; step < 5; ++step) {
    [[parallel]] for (int i = 0; i < n; ++i) a[i] += b[i] + i % 4; // expect: parallel
    [[parallel, parloop::independent]] for (int i = 0; i < n; ++i) // expect: threads
      b[i] = hidden(a.data(), i);
    [[parallel]] for (int i = 0; i < n; ++i) total += b[i]; // expect: threads
  }
  std::printf("%.1Lf %.2f\n", total, a[7]);
}
