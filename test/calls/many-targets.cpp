// More targets than a kernel has room for: the likeliest are kept.
// RUN: %check-run --build 'cpu,opencl -O1' %s
#include <cstdio>
#include <memory>
#include <utility>
#include <vector>

struct Rule {
  virtual ~Rule() = default;
  virtual int apply(int X) const = 0;
};
template <int K> struct Numbered : Rule {
  int Own[3] = {K, 2, 3};
  int apply(int X) const override { return X * Own[X % 3] + K; }
};

constexpr int N = 500;
static int Out[N];

static void one(const Rule &Only) {
  [[parallel]] for (int I = 0; I < N; ++I) Out[I] += Only.apply(I); // expect: parallel
}

static void each(const std::vector<std::unique_ptr<Rule>> &All, int Count) {
  [[parallel]] for (int I = 0; I < N; ++I) Out[I] += All[79 - I % Count]->apply(I); // expect: parallel
}

int main() {
  std::vector<std::unique_ptr<Rule>> All;
  [&]<int... K>(std::integer_sequence<int, K...>) {
    (All.push_back(std::make_unique<Numbered<K>>()), ...);
  }(std::make_integer_sequence<int, 80>());
  for (const auto &Own : All)
    one(*Own);
  each(All, 50);
  each(All, 80);
  std::printf("%d %d\n", Out[79], Out[N - 1]);
}
