// Records that win whole, sums that pass through a copy, and objects made in place.
#include <cstdio>
#include <numeric>
#include <optional>
#include <tuple>
#include <vector>

struct Item {
  int id;
  double cost;
};

constexpr long factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
static std::pair<int, double> split(int i) { return {i / 7, i % 7 + 0.5}; }

int main() {
  const int n = 1000;
  std::vector<Item> items(n);
  std::vector<long> values(n);
  std::vector<std::optional<int>> maybe(n);
  [[parallel]] for (int i = 0; i < n; ++i) { // expect: parallel
    std::tie(items[i].id, items[i].cost) = split(i * 31 % 997 + 1);
    values[i] = i * factorial(5);
    if (i % 3 == 0)
      maybe[i] = i;
  }

  Item best = items[0];
  [[parallel]] for (int i = 0; i < n; ++i) // expect: parallel
    if (items[i].cost < best.cost)
      best = items[i];
  long sum = 3;
  [[parallel]] for (int i = 0; i < n; i += 10) // expect: parallel
    sum = std::accumulate(&values[i], &values[i] + 10, sum);
  std::printf("%d %.1f %ld %d %d\n", best.id, best.cost, sum, *maybe[999], maybe[998].has_value());

  // Here the copy is also looked at, and there it is sometimes thrown away.
  [[parallel]] for (int i = 0; i < n; i += 10) { // expect: sequential
    long own = sum;
    for (int k = 0; k < 10; ++k)
      own += values[i + k] % 9;
    sum = own;
    values[i] = own;
  }
  [[parallel]] for (int i = 0; i < n; i += 10) { // expect: any
    long own = sum;
    for (int k = 0; k < 10; ++k)
      own += values[i + k] % 9;
    if (values[i + 1] % 7 == 0)
      continue;
    sum = own;
  }
  std::printf("%ld %ld\n", sum, values[990]);
}
