// Where each item starts, given the lengths of all, by the library's scan.
// sizes: 100003 100000007
// small: 10007
#include "../../../include/parloop/algorithms.hpp"
#include "../harness/harness.h"

struct Scan {
  static constexpr double tolerance = 0;
  int n;
  std::vector<int> lengths, starts;

  explicit Scan(int n) : n(n), lengths(n), starts(n) {
    for (int i = 0; i < n; ++i)
      lengths[i] = bench::hash(i) % 16;
  }

  void run() { parloop::exclusive_scan(lengths, starts); }

  std::span<const int> result() const { return starts; }
  double bytes() const { return bench::bytes(lengths, starts); }
};

BENCHMARK(Scan)
