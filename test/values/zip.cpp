// Zipped ranges of equal and of different lengths. Only libc++ is sure to have them.
// RUN: %check-run --build 'cpu,opencl -O2' --build 'cpu -O0' %s -std=c++23 -stdlib=libc++
#include <cstdio>
#include <functional>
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

int main() {
  [[parallel]] for (auto [x, y, z] : views::zip(a, b, c)) // expect: parallel
    x += y * z;
  [[parallel]] for (auto &&[i, x] : views::zip(views::iota(0), a)) // expect: parallel
    x += i;
  [[parallel]] for (auto [x, y] : views::zip(std::span(a), c | views::transform([](int z) { return z * z; }))) // expect: parallel
    x += y;
  long sum = 0;
  [[parallel]] for (int x : views::zip_transform(std::plus(), a, b)) // expect: parallel
    sum += x;
  std::printf("%ld\n", sum);
  report();
}
