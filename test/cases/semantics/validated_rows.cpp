// A check that throws on a bad row keeps the inner loop after it from running with a wild length.
// oclgrind: no
#include <cstdio>
#include <stdexcept>
#include <vector>

int main() {
  std::vector<size_t> start = {0, 4, 8, 6, 12}; // Row 2 ends before it starts.
  std::vector<int> value(12, 1), sum(4);
  try {
    [[parallel]] for (int row = 0; row < 4; ++row) { // expect: any
      if (start[row + 1] < start[row])
        throw std::runtime_error("bad row");
      size_t length = start[row + 1] - start[row];
      for (size_t k = 0; k < length; ++k)
        sum[row] += value[start[row] + k];
    }
  } catch (const std::exception &e) {
    std::printf("%s\n", e.what());
  }
  std::printf("%d %d %d %d\n", sum[0], sum[1], sum[2], sum[3]);
}
