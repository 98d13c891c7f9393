// The targets of this scatter are not distinct: something for PARLOOP_VERIFY to find.
#include <cstdio>
#include <vector>

int main() {
  const int n = 1000;
  std::vector<int> target(n), count(n);
  for (int i = 0; i < n; ++i)
    target[i] = i == 900 ? 7 : i;
  [[parallel, parloop::independent]] for (int i = 0; i < n; ++i) {
    count[target[i]] = 2 * count[target[i]] + i;
  }
  std::printf("%d\n", count[7]);
}
