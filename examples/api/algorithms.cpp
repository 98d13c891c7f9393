// Standardises a sample with the compute library.
#include <parloop/algorithms.hpp>

#include <cstdio>
#include <numeric>
#include <vector>

int main() {
  std::vector<double> x(100001);
  std::iota(x.begin(), x.end(), 0.0);

  double mean = parloop::sum(x) / x.size();
  parloop::add_scalar(-mean, x, x);
  double deviation = std::sqrt(parloop::dot(x, x) / x.size());
  parloop::transform(x, x, [deviation](double value) { return value / deviation; });
  parloop::clamp(x, -1.5, 2.0, x);
  std::printf("mean %.1f, from %.3f to %.3f\n", mean, parloop::min(x), parloop::max(x));
}
