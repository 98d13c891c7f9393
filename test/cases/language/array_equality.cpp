// Comparing two std::arrays of integers, which the libraries do with memcmp, runs in parallel.
#include <array>
#include <cstdio>

int main() {
  int out[100];
  [[parallel]] for (int i = 0; i < 100; ++i) // expect: parallel
    out[i] = std::array{i * 37 % 101, i} == std::array{37, 1};
  std::printf("%d %d\n", out[1], out[2]);
}
