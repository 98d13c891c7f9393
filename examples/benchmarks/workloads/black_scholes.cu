#include "../harness/cuda.cuh"
#include "black_scholes.cpp"

__device__ float normal_cdf(float x) { return 0.5F * erfcf(-0.70710678F * x); }

__global__ void price(const float *spot, const float *strike, const float *years, float *call,
                      int n) {
  constexpr float rate = BlackScholes::rate, volatility = BlackScholes::volatility;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  float spread = volatility * sqrtf(years[i]);
  float d = (logf(spot[i] / strike[i]) + rate * years[i]) / spread + 0.5F * spread;
  call[i] = spot[i] * normal_cdf(d) - strike[i] * expf(-rate * years[i]) * normal_cdf(d - spread);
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
      price<<<bench::blocks(n, 256), 256>>>(gpu_spot.get(), gpu_strike.get(), gpu_years.get(),
                                            gpu_call.get(), n);
    });
    gpu_call.download(call.data());
  }
};

BENCHMARK_MAIN(Cuda)
