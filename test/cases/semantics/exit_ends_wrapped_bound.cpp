// `.at()` ends an inner loop whose fixed bound has wrapped around; the inspector must stop too.
// oclgrind: no
#include <cstdio>
#include <stdexcept>
#include <vector>

void window_sums(const std::vector<int> &v, const std::vector<size_t> &start, std::vector<int> &sum,
                 size_t width) {
  [[parallel]] for (size_t i = 0; i < sum.size(); ++i) { // expect: any
    int s = 0;
    for (size_t k = 0; k < width - 1; ++k)
      s += v.at(start[i] + k);
    sum[start[i] / 10] = s;
  }
}

int main() {
  std::vector<int> v(100, 1), sum(4);
  try {
    window_sums(v, {0, 10, 20, 30}, sum, 0);
  } catch (const std::out_of_range &) {
    std::puts("out of range");
  }
}
