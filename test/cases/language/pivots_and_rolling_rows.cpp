// A pivot row that is skipped, and two private rows that change places.
#include <algorithm>
#include <cstdio>
#include <vector>

int main(int argc, char **) {
  const int n = 24 * argc;
  std::vector<int> flat(n * n);
  std::vector<std::vector<int>> rows(n, std::vector<int>(n));
  for (int i = 0; i < n * n; ++i)
    rows[i / n][i % n] = flat[i] = (i * i * 17 + i) % 101 + 1;

  for (int k = 1; k < n - 1; ++k) {
    [[parallel]] for (int i = 0; i < n; ++i) // expect: parallel
      if (i != k)
        for (int j = 0; j < n; ++j)
          flat[i * n + j] = (flat[i * n + j] + flat[i * n + k] * flat[k * n + j]) % 1009;
    // It skips another row than the one that it reads.
    [[parallel]] for (int i = 0; i < n; ++i) // expect: sequential
      if (i != k + argc)
        for (int j = 0; j < n; ++j)
          flat[i * n + j] = (flat[i * n + j] + flat[k * n + j]) % 1009;
    [[parallel]] for (int i = 0; i < n; ++i) { // expect: parallel
      if (i == k)
        continue;
      for (int j = 0; j < n; ++j)
        rows[i][j] = std::min(rows[i][j], rows[i][k] + rows[k][j]);
    }
  }

  std::vector<int> distance(n);
  [[parallel]] for (int i = 0; i < n; ++i) { // expect: parallel
    int even[9] = {0, 1, 2, 3, 4, 5, 6, 7, 8}, odd[9], *above = even, *here = odd;
    for (int a = 0; a < 5 + i % 4; ++a) {
      here[0] = a + 1;
      for (int b = 1; b < 9; ++b)
        here[b] = std::min(std::min(here[b - 1], above[b]) + 1,
                           above[b - 1] + (flat[i * n + a] % 3 != flat[b] % 3));
      std::swap(above, here);
    }
    distance[i] = above[8] + 10 * (above == even) + 100 * odd[3];
  }
  for (int i = 0; i < n; ++i)
    std::printf("%d %d %d\n", flat[i * n + 5], rows[i][7], distance[i]);
}
