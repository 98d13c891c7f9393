// A sparse matrix times a vector. Rows have 8 to 56 entries, scattered near the diagonal.
// sizes: 2000003
// small: 1009
#include "../harness/harness.h"

struct CsrProduct {
  static constexpr double tolerance = 1e-5;
  int n;
  std::vector<int> start, column;
  std::vector<float> value, x, y;

  explicit CsrProduct(int n) : n(n), start(n + 1), x(bench::uniform<float>(n, -1, 1, 1)), y(n) {
    for (int row = 0; row < n; ++row)
      start[row + 1] = start[row] + 8 + bench::hash(row) % 49;
    column.resize(start[n]);
    for (int row = 0; row < n; ++row) {
      int at = std::clamp(row - 256, 0, n - 1 - 56 * 16);
      for (int k = start[row]; k < start[row + 1]; ++k)
        column[k] = at += 1 + bench::hash(k) % 16;
    }
    value = bench::uniform<float>(column.size(), -1, 1, 2);
  }

  void run() {
    [[parallel]] for (int row = 0; row < n; ++row) {
      float sum = 0;
      for (int k = start[row]; k < start[row + 1]; ++k)
        sum += value[k] * x[column[k]];
      y[row] = sum;
    }
  }

  std::span<const float> result() const { return y; }
  double bytes() const { return bench::bytes(start, column, value, x, y); }
};

BENCHMARK(CsrProduct)
