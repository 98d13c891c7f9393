#include <cstdio>
#include <vector>

int main() {
  const int n = 1000000;
  std::vector<double> squares(n);
  double total = 0;
  [[parallel]] for (int i = 0; i < n; ++i) {
    squares[i] = 0.5 * i * i;
    total += i;
  }
  std::printf("%.1f %.1f\n", squares[3], total);
}
