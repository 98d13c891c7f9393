// No part of a sum may overflow where the whole does not.
// RUN: %check-run --build 'cpu -O2' %s
#include <cstdio>
#include <string>
#include <vector>

constexpr int N = 4096;

static void add(long double &to, const std::string &text) { to += std::strtold(text.c_str(), nullptr); }

int main() {
  std::vector<std::string> text(N, "0"), wide = text;
  // In order, the total goes from the lowest number to the highest. The two terms alone pass it.
  text[N - 2] = text[N - 1] = "1.5e308";
  wide[N - 2] = wide[N - 1] = "1e4932";
  double total = -1.5e308, narrow = 0;
  long double longer = -1e4932L, hidden = longer, beyond = 0;
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: threads
    total += std::strtod(text[i].c_str(), nullptr);
    longer = longer + std::strtold(wide[i].c_str(), nullptr);
    beyond -= std::strtold(wide[i].c_str(), nullptr);
  }
  [[parallel]] for (int i = 0; i < N; ++i) add(hidden, wide[i]); // expect: sequential
  std::vector<double> bins(3, -1.5e308);
  [[parallel]] for (int i = 0; i < N; ++i) bins[text[i].size() % 3] += std::strtod(text[i].c_str(), nullptr); // expect: sequential
  [[parallel]] for (int i = 0; i < N; ++i) narrow += std::strtof(text[i % 9].c_str(), nullptr) + 1; // expect: threads
  std::printf("%g %Lg %Lg %Lg %g %g\n", total, longer, beyond, hidden, bins[1], narrow);
}
