// The prices of European call options.
// sizes: 50000000
// small: 10007
// most for one core: 10000000
#include "../harness/harness.h"

struct BlackScholes {
  static constexpr double tolerance = 1e-4;
  static constexpr float rate = 0.02F, volatility = 0.3F;
  int n;
  std::vector<float> spot, strike, years, call;

  explicit BlackScholes(int n)
      : n(n), spot(bench::uniform<float>(n, 5, 30, 1)), strike(bench::uniform<float>(n, 1, 100, 2)),
        years(bench::uniform<float>(n, 0.25, 10, 3)), call(n) {}

  static float normal_cdf(float x) { return 0.5F * std::erfc(-0.70710678F * x); }

  void run() {
    [[parallel]] for (int i = 0; i < n; ++i) {
      float spread = volatility * std::sqrt(years[i]);
      float d = (std::log(spot[i] / strike[i]) + rate * years[i]) / spread + 0.5F * spread;
      call[i] =
          spot[i] * normal_cdf(d) - strike[i] * std::exp(-rate * years[i]) * normal_cdf(d - spread);
    }
  }

  std::span<const float> result() const { return call; }
  double bytes() const { return bench::bytes(spot, strike, years, call); }
};

BENCHMARK(BlackScholes)
