// Standard algorithms, smart pointers and iterators inside a marked loop.
#include <algorithm>
#include <cstdio>
#include <memory>
#include <numeric>
#include <vector>

int main() {
  std::vector<int> sorted(100), out(100);
  std::iota(sorted.begin(), sorted.end(), 0);
  [[parallel]] for (int i = 0; i < 100; ++i) // expect: parallel
    out[i] = std::lower_bound(sorted.begin(), sorted.end(), i * 37 % 101) - sorted.begin();
  std::vector<std::vector<int>> rows(10, std::vector<int>(20));
  [[parallel]] for (int i = 0; i < 10; ++i) // expect: parallel
    std::fill(rows[i].begin(), rows[i].end(), i);
  auto sums = std::make_unique<int[]>(10);
  [[parallel]] for (size_t i = 0; i < rows.size(); ++i) // expect: parallel
    sums[i] = std::accumulate(rows[i].begin(), rows[i].end(), 0);
  auto best = out.begin();
  [[parallel]] for (auto it = out.begin(); it != out.end(); ++it) // expect: parallel
    if (*it > *best)
      best = it;
  auto to = sorted.begin();
  [[parallel]] for (int v : out) // expect: parallel
    *to++ = v + 1;
  std::printf("%d %d %d %d\n", sums[7], int(best - out.begin()), sorted[9], int(to - sorted.begin()));
}
