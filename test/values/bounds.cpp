// Bounds that take a loop to compute, and tests of several parts.
// RUN: %check-run --build 'cpu,opencl -O2' --build 'cpu -O0' %s -std=c++20
#include <array>
#include <cstdio>
#include <cstring>
#include <cwchar>
#include <numeric>
#include <string>
#include <vector>

struct Tensor {
  std::vector<int> shape, values = std::vector<int>(4000, 1);
  std::size_t size() const {
    std::size_t product = 1;
    for (int extent : shape)
      product *= extent;
    return product;
  }
  int *end() { return values.data() + size(); }
  void report() const { std::printf("%d\n", std::accumulate(values.begin(), values.end(), 0)); }
};

static void scale(Tensor t) {
  [[parallel]] for (std::size_t i = 0; i < t.size(); ++i) // expect: parallel
    t.values[i] += i % 5;
  [[parallel]] for (int *p = t.values.data(); p != t.end(); ++p) // expect: parallel
    *p *= 3;
  t.report();
}

static void tooManyExtents(Tensor t) {
  [[parallel]] for (std::size_t i = 0; i < t.size(); ++i) // expect: sequential
    t.values[i] += 2;
  t.report();
}

static void changesShape(Tensor t, int *to) {
  to = to ? to : t.shape.data();
  [[parallel]] for (std::size_t i = 0; i < t.size(); ++i) // expect: sequential
    to[i] = 1;
  std::printf("%d %d %d\n", to[0], to[1], to[2]);
}

static int lengthOf(const char *text) {
  int length = 0;
  while (text[length])
    ++length;
  return length;
}

static void strings(const char *text, const wchar_t *wide) {
  std::vector<int> codes(1000);
  [[parallel]] for (int i = 0; i < lengthOf(text) - 1; ++i) // expect: parallel
    codes[i] = text[i] * text[i + 1];
  long sum = 0;
  [[parallel]] for (std::size_t i = 0; i < std::wcslen(wide); ++i) // expect: parallel
    sum += wide[i];
  std::printf("%ld\n", std::accumulate(codes.begin(), codes.end(), sum));
}

static void cutsString(char *to, const char *text) {
  [[parallel]] for (std::size_t i = 0; i < std::strlen(text); ++i) // expect: sequential
    to[i] = i == 3 ? 0 : 'x';
  std::printf("%s %s\n", text, to + 4);
}

static void lesser(int n, unsigned char m) {
  int i, sum = 0;
  [[parallel]] for (i = 2; i < n && i != m; ++i) // expect: parallel
    sum += i;
  std::printf("%d %d\n", i, sum);
}

static void greater(int n, int m) {
  int sum = 0;
  [[parallel]] for (int i = 0; i < n || i < m; ++i) // expect: parallel
    sum += i;
  std::printf("%d\n", sum);
}

int main() {
  for (std::vector<int> shape : {std::vector{20, 30, 4}, {}, {5, 0}, std::vector(16, 1)})
    scale({shape});
  std::vector<int> many(20, 1);
  many.back() = 700;
  tooManyExtents({many});
  changesShape({{1, 1, 3}}, nullptr);
  for (int length : {900, 0, 17})
    strings(std::string(length, 'a').c_str(), std::wstring(length, L'\u0100').c_str());
  char text[40] = "a string that the loop cuts";
  cutsString(text + 5, text);
  lesser(500, 200), lesser(100, 200), lesser(300, 1), lesser(0, 9);
  greater(300, 300), greater(0, 300);
}
