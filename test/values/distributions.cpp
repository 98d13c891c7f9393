// libstdc++ scales its random bits with constants of type long double.
// RUN: %check-run --build 'cpu,opencl -O2' --build 'cpu -O0' %s -std=c++20
// tolerance: 1e-9
#include <bit>
#include <cstdio>
#include <random>

enum { N = 300 };
static double out[N];

static void report(const char *title) {
  double sum = 0;
  for (double x : out)
    sum += x;
  std::printf("%s %.12e\n", title, sum);
}

static void reportBits(const char *title) {
  unsigned long hash = 0;
  for (double x : out)
    hash = hash * 31 + std::bit_cast<unsigned long>(x);
  std::printf("%s %lu\n", title, hash);
}

template <typename Engine> static void uniform() {
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
    Engine engine(i * 7919 + 1);
    out[i] = std::uniform_real_distribution<double>(-1, 3)(engine);
    out[i] += std::uniform_real_distribution<float>()(engine);
    out[i] += std::bernoulli_distribution(0.3)(engine);
  }
  reportBits("uniform");
}

template <typename Distribution> static void draw(const char *title, auto... parameters) {
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
    std::minstd_rand engine(i * 7919 + 1);
    Distribution distribution(parameters...);
    out[i] = distribution(engine);
    out[i] += distribution(engine);
  }
  report(title);
}

// The product is rounded to 64 bits first, which changes about one in 4,000.
static void scale() {
  const long double factor = 2147483646.0L + 1;
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
    unsigned long bits = i, hash = 0;
    for (int k = 0; k < 400; ++k) {
      bits = bits * 6364136223846793005 + 1442695040888963407;
      double x = std::bit_cast<double>(bits & ~(1UL << 61));
      float y = std::bit_cast<float>(unsigned(bits >> 32) & ~(1U << 29));
      x *= factor;
      y *= factor;
      hash = hash * 31 + std::bit_cast<unsigned long>(x) + std::bit_cast<unsigned>(y);
    }
    out[i] = hash >> 11 ^ hash & 2047;
  }
  reportBits("scale");
}

int main() {
  uniform<std::minstd_rand>();
  uniform<std::mt19937_64>();
  uniform<std::ranlux24_base>();
  draw<std::normal_distribution<double>>("normal", 5.0, 2.0);
  draw<std::exponential_distribution<double>>("exponential", 2.0);
  draw<std::gamma_distribution<double>>("gamma", 0.7, 2.0);
  draw<std::poisson_distribution<int>>("poisson", 30.0);
  draw<std::binomial_distribution<int>>("binomial", 100, 0.3);
  draw<std::geometric_distribution<int>>("geometric", 0.3);
  draw<std::student_t_distribution<double>>("student", 5.0);
  draw<std::cauchy_distribution<double>>("cauchy", 1.0, 2.0);
  scale();
}
