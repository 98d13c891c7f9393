// A kernel for this would take a minute to compile, so the host's cores run it.
// RUN: %check-run --build 'cpu -O2' %s
#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

int main() {
  std::vector<std::string> lines(2000);
  unsigned seed = 1;
  for (std::string &line : lines)
    for (int k = 0; k < 100; ++k) {
      seed = seed * 1664525 + 1013904223;
      line += "abc "[seed >> 30];
    }
  std::vector<long> distinct(lines.size());
  [[parallel]] for (size_t i = 0; i < lines.size(); ++i) { // expect: threads
    std::vector<std::string> words(1);
    for (char c : lines[i])
      if (c == ' ')
        words.emplace_back();
      else
        words.back() += c;
    std::sort(words.begin(), words.end());
    distinct[i] = std::unique(words.begin(), words.end()) - words.begin();
  }
  long hash = 0;
  for (long count : distinct) hash = hash * 3 % 1000003 + count;
  std::printf("%ld\n", hash);
}
