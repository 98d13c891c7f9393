// Reductions whose variables change together.
// RUN: %check-run --build 'cpu,opencl -O2' %s -std=c++20
// RUN: %check-run --build 'cpu -O0' %s -std=c++17
// RUN: %check-run --build 'cpu -O2' %s -std=c++20 -stdlib=libc++
// tolerance: 1e-4
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdio>
#include <tuple>
#include <vector>

enum { N = 20000 };
static double cost[N];
static int rank[N];

struct Entry {
  double cost;
  int rank, at;
};

static void searches() {
  std::pair<double, int> low{1e9, 0}, high{-1, 0};
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
    low = std::min(low, {cost[i], rank[i]});
    if (rank[i] % 3 != 0)
      high = std::max(std::pair(cost[i], -i), high);
  }
  std::printf("%g %d %g %d\n", low.first, low.second, high.first, high.second);

  Entry best = {1e9, 0, -1}, last = best, cheap = best;
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
    Entry e = {cost[i], rank[i], i};
    if (i % 7 != 0 && std::tie(e.cost, best.rank) < std::tie(best.cost, e.rank))
      best = e;
    if (std::tie(e.rank, e.cost) >= std::tie(last.rank, last.cost))
      last = e;
    cheap = std::min(cheap, e, [](const Entry &x, const Entry &y) { return x.cost < y.cost; });
  }
  std::printf("%d %d %d\n", best.at, last.at, cheap.at);

  std::tuple<int, char, long> least{99, 0, 0};
  double top = -1;
  int at = 0;
  [[parallel]] for (int i = 0; i < N / 2; ++i) // expect: parallel
    for (int j = 2 * i; j < 2 * i + 2; ++j) {
      least = std::min(least, std::tuple<int, char, long>(rank[j], j % 5, -j));
      if (cost[j] > top)
        top = cost[j], at = rank[j];
      else if (cost[j] == top && rank[j] < at)
        at = rank[j];
    }
  std::printf("%ld %g %d\n", std::get<2>(least), top, at);
}

struct Sums {
  double cost;
  long count;
  friend Sums operator+(Sums x, Sums y) { return {x.cost + y.cost, x.count + y.count}; }
};

static void bins() {
  std::vector<Sums> sums(53);
  [[parallel]] for (int i = 1; i < N; ++i) // expect: parallel
    sums[rank[i]] = sums[rank[i]] + Sums{cost[i], i};
  // The two may be one element.
  [[parallel]] for (int i = 1; i < N; ++i) { // expect: sequential
    long first = sums[rank[i]].count, second = sums[i % 7].count;
    sums[rank[i]].count = first + 1;
    sums[i % 7].count = second + 2;
  }
  std::printf("%g %ld\n", sums[3].cost, sums[3].count);
}

// None of these is an order or a product.
static void neighbours() {
  int x = 50, y = 50;
  [[parallel]] for (int i = 1; i < N; ++i) // expect: sequential
    if (rank[i] < x || rank[i - 1] < y)
      x = rank[i], y = rank[i - 1];
  [[parallel]] for (int i = 1; i < N; ++i) // expect: sequential
    if (rank[i] >= x && rank[i - 1] > y)
      x = rank[i], y = rank[i - 1];
  double u = 1, v = 0;
  [[parallel]] for (int i = 0; i < 20; ++i) { // expect: sequential
    double t = u * cost[i] + v * 0.5;
    v = u * 0.25 + v * cost[i];
    u = t;
  }
  std::printf("%d %d %g %g\n", x, y, u, v);
}

// A part of the product would overflow in another order.
template <typename T> static void product(T big, std::complex<T> odd) {
  std::complex<T> z(1, 2);
  [[parallel]] for (int i = 0; i < 2000; ++i) { // expect: parallel
    z *= std::polar(i % 2 ? big : 1 / big, T(1e-4) * rank[i]);
    if (i == 777)
      z = odd * z;
  }
  std::printf("%g %g\n", std::abs(z.real()), std::abs(z.imag()));
}

int main() {
  for (int i = 0; i < N; ++i)
    cost[i] = (i * 7919L + 5) % 101, rank[i] = (i * 104729L + 3) % 53;
  searches();
  bins();
  cost[202] = cost[0] = NAN;
  searches();
  cost[0] = 1;
  neighbours();
  product<double>(0x1p700, {0.5, 2});
  product<float>(0x1p80, {0.5, 2});
  product<double>(1, {INFINITY, 0});
}
