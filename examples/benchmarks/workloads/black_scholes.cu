#include "../harness/cuda.cuh"
#include "black_scholes.cpp"

__device__ float normal_cdf(float x) { return 0.5F * erfcf(-0.70710678F * x); }

__device__ float price(float spot, float strike, float years) {
  constexpr float rate = BlackScholes::rate, volatility = BlackScholes::volatility;
  float spread = volatility * sqrtf(years);
  float d = (logf(spot / strike) + rate * years) / spread + 0.5F * spread;
  return spot * normal_cdf(d) - strike * expf(-rate * years) * normal_cdf(d - spread);
}

__global__ void price_all(const float *spot, const float *strike, const float *years, float *call,
                          int n) {
  int i = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  if (i >= n)
    return;
  float4 s = bench::four(spot + i), k = bench::four(strike + i), t = bench::four(years + i);
  bench::four(call + i) = {price(s.x, k.x, t.x), price(s.y, k.y, t.y), price(s.z, k.z, t.z),
                           price(s.w, k.w, t.w)};
}

struct Cuda : BlackScholes {
  using BlackScholes::BlackScholes;
  bench::Buffer<float> gpu_spot{spot.size()}, gpu_strike{strike.size()}, gpu_years{years.size()},
      gpu_call{call.size()};

  void run() {
    gpu_spot.upload(spot.data());
    gpu_strike.upload(strike.data());
    gpu_years.upload(years.data());
    bench::time_kernels([&] {
      price_all<<<bench::blocks(n, 4 * 256), 256>>>(gpu_spot.get(), gpu_strike.get(),
                                                    gpu_years.get(), gpu_call.get(), n);
    });
    gpu_call.download(call.data());
  }
};

BENCHMARK_MAIN(Cuda)
