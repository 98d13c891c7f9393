// A sparse product, back and forth between two vectors. One product is quicker on the host than
// the matrix's copy to a GPU, and four hundred are far slower.
// sizes: 4000000
// small: 1009
#include "../harness/harness.h"

struct Matrix {
  int rows;
  std::vector<int> start, column;
  std::vector<float> value;
};

static void spmv(const Matrix &a, const std::vector<float> &x, std::vector<float> &y) {
  [[parallel]] for (int row = 0; row < a.rows; ++row) {
    float sum = 0;
    for (int k = a.start[row]; k < a.start[row + 1]; ++k)
      sum += a.value[k] * x[a.column[k]];
    y[row] = sum;
  }
}

struct SparseIteration {
  static constexpr double tolerance = 2e-5;
  static constexpr int steps = 200, entries = 16, spacing = 16;
  Matrix a;
  std::vector<float> first, x, y;

  /// Each row is an average of its neighbours, so the vectors neither grow nor vanish.
  explicit SparseIteration(int n)
      : a{n, std::vector<int>(n + 1), std::vector<int>(std::size_t(n) * entries),
          std::vector<float>(std::size_t(n) * entries)},
        first(bench::uniform<float>(n, -100, 100, 1)), x(n), y(n) {
    for (int row = 0; row < n; ++row) {
      int leftmost = std::clamp(row - entries * spacing / 2, 0, n - entries * spacing);
      a.start[row + 1] = a.start[row] + entries;
      for (int entry = 0; entry < entries; ++entry) {
        int k = a.start[row] + entry;
        a.column[k] = leftmost + entry * spacing + bench::hash(k) % spacing;
        a.value[k] = ((row + entry) % 2 == 0 ? 0.5F : 1.5F) / entries;
      }
    }
  }

  void run() {
    x = first;
    for (int step = 0; step < steps; ++step) {
      spmv(a, x, y);
      spmv(a, y, x);
    }
  }

  std::span<const float> result() const { return x; }
};

BENCHMARK(SparseIteration)
