// Views as the range of a marked loop.
// RUN: %check-run --build 'cpu,opencl -O2' %s -std=c++23
// RUN: %check-run --build 'cpu,opencl -O2' %s -std=c++23 -stdlib=libc++
#include <cstdio>
#include <ranges>
#include <vector>

namespace views = std::views;
static std::vector<int> a(1000, 1), b(900, 2);

static void report() {
  long sum = 0;
  for (int i = 0; i < 1000; ++i)
    sum += a[i] * (i % 13);
  std::printf("%ld\n", sum);
}

int main(int argc, char **) {
  int n = 799 + argc;
  [[parallel]] for (int i : views::iota(0, n)) // expect: parallel
    a[i] += i;
  [[parallel]] for (int i : views::iota(0) | views::take(n)) // expect: parallel
    a[i] += i;
  [[parallel]] for (auto i : views::iota(0UZ, b.size())) // expect: parallel
    b[i] += i;
  [[parallel]] for (int i : views::iota(0, n) | views::transform([n](int k) { return n - k; })) // expect: parallel
    a[i] += i;
  [[parallel]] for (int &x : a | views::drop(3) | views::reverse | views::take(n)) // expect: parallel
    x *= 3;
  report();
}
