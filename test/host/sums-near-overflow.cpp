// A sum whose parts might overflow in another order stays in order.
// RUN: %check-run --build 'cpu -O2' %s
#include <cstdio>
#include <string>
#include <vector>

int main() {
  constexpr int N = 4096;
  std::vector<std::string> text(N, "0");
  // In order, the total goes from the lowest double to the highest. The two terms alone pass it.
  text[N - 2] = text[N - 1] = "1.5e308";
  double total = -1.5e308, narrow = 0;
  [[parallel]] for (int i = 0; i < N; ++i) total += std::strtod(text[i].c_str(), nullptr); // expect: sequential
  std::vector<double> bins(3, -1.5e308);
  [[parallel]] for (int i = 0; i < N; ++i) bins[text[i].size() % 3] += std::strtod(text[i].c_str(), nullptr); // expect: sequential
  [[parallel]] for (int i = 0; i < N; ++i) narrow += std::strtof(text[i % 9].c_str(), nullptr) + 1; // expect: threads
  std::printf("%g %g %g\n", total, bins[1], narrow);
}
