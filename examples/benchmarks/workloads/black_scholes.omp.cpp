#include "../harness/openmp.h"

#include "black_scholes.cpp"

void black_scholes(int n, const float *spot, const float *strike, const float *years, float *call) {
  constexpr float rate = BlackScholes::rate, volatility = BlackScholes::volatility;
  OMP_DATA(map(to : spot[:n], strike[:n], years[:n]) map(from : call[:n])) {
    OMP_FOR()
    for (int i = 0; i < n; ++i) {
      float spread = volatility * std::sqrt(years[i]);
      float d = (std::log(spot[i] / strike[i]) + rate * years[i]) / spread + 0.5F * spread;
      call[i] = spot[i] * BlackScholes::normal_cdf(d) -
                strike[i] * std::exp(-rate * years[i]) * BlackScholes::normal_cdf(d - spread);
    }
  }
}

struct OpenMp : BlackScholes {
  using BlackScholes::BlackScholes;
  void run() { black_scholes(n, spot.data(), strike.data(), years.data(), call.data()); }
};

BENCHMARK_MAIN(OpenMp)
