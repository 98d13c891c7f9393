// std::clamp of an element between two constants runs in parallel with libc++ too.
// flags: -stdlib=libc++
#include <algorithm>
#include <cstdio>

int main() {
  int a[100], out[100];
  for (int i = 0; i < 100; ++i)
    a[i] = i * 37 % 101;
  [[parallel]] for (int i = 0; i < 100; ++i) // expect: parallel
    out[i] = std::clamp(a[i], 3, 50);
  std::printf("%d %d\n", out[1], out[2]);
}
