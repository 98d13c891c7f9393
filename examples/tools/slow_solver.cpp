// A solver whose logging costs more than its sweeps: something for `parloop report` to find.
#include <cstdio>
#include <vector>

extern "C" void log_step(int step);

int main() {
  const int n = 4000000;
  std::vector<float> u(n), next(n);
  u[n / 2] = 1;
  for (int step = 0; step < 50; ++step) {
    [[parallel]] for (int i = 1; i < n - 1; ++i)
      next[i] = (u[i - 1] + u[i + 1]) / 2;
    u.swap(next);
    log_step(step);
  }
  std::printf("%.4f\n", u[n / 2]);
}
