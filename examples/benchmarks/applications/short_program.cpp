// Smooths a signal and scales it to unit power. It is over long before a driver could start.
// sizes: 500000
// small: 1009
// starts no GPU
#include "../harness/harness.h"

struct ShortProgram {
  static constexpr double tolerance = 1e-10;
  static constexpr int passes = 20;
  int n;
  std::vector<double> first, signal, smooth;

  explicit ShortProgram(int n)
      : n(n), first(bench::uniform<double>(n, -1, 1, 1)), signal(n), smooth(n) {}

  void run() {
    signal = first;
    for (int pass = 0; pass < passes; ++pass) {
      double power = 0;
      [[parallel]] for (int i = 1; i < n - 1; ++i) {
        smooth[i] = (signal[i - 1] + signal[i] + signal[i + 1]) / 3;
        power += smooth[i] * smooth[i];
      }
      double gain = std::sqrt(n / power);
      [[parallel]] for (int i = 0; i < n; ++i)
        signal[i] = gain * smooth[i];
    }
  }

  std::span<const double> result() const { return signal; }
};

BENCHMARK(ShortProgram)
