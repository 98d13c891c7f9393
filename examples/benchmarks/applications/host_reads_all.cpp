// A population that grows and spreads, and a host that reads all of it after every step. A GPU's
// kernel is the quicker, but every step would pay for a copy.
// sizes: 8000000
// small: 1009
#include "../harness/harness.h"

struct HostReadsAll {
  static constexpr double tolerance = 1e-4;
  static constexpr int steps = 200;
  int n;
  std::vector<float> first, now, next;
  /// The mean after each step, which shows stale data, and then the last step's cells.
  std::vector<float> record;

  explicit HostReadsAll(int n)
      : n(n), first(bench::uniform<float>(n, 0, 0.5, 1)), now(n), next(n), record(steps + n) {}

  float mean() const {
    constexpr int scale = 1 << 20;
    std::int64_t total = 0;
    for (float cell : now)
      total += int(cell * scale);
    return double(total) / scale / n;
  }

  void run() {
    now = next = first;
    for (int step = 0; step < steps; ++step) {
      [[parallel]] for (int i = 1; i < n - 1; ++i)
        next[i] = 0.25F * (now[i - 1] + now[i + 1]) + now[i] * (0.51F - 0.01F * now[i]);
      now.swap(next);
      record[step] = mean();
    }
    std::ranges::copy(now, record.begin() + steps);
  }

  std::span<const float> result() const { return record; }
};

BENCHMARK(HostReadsAll)
