// Views as the range of a marked loop.
// RUN: %check-run --build 'cpu,opencl -O2' %s -std=c++23
// RUN: %check-run --build 'cpu,opencl -O2' %s -std=c++23 -stdlib=libc++
#include <cstdio>
#include <numeric>
#include <ranges>
#include <span>
#include <vector>

namespace views = std::views;
static std::vector<int> a(1000, 1), b(900, 2), c(1200, 3);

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
#ifdef _LIBCPP_VERSION
  [[parallel]] for (auto [x, y, z] : views::zip(a, b, c)) // expect: any
    x += y * z;
  [[parallel]] for (auto &&[i, x] : views::zip(views::iota(0), a)) // expect: any
    x += i;
  [[parallel]] for (auto [x, y] : views::zip(std::span(a), c | views::transform([](int z) { return z * z; }))) // expect: any
    x += y;
  long sum = 0;
  [[parallel]] for (int x : views::zip_transform(std::plus(), a, b)) // expect: any
    sum += x;
  std::printf("%ld\n", sum);
  report();
#endif
}
