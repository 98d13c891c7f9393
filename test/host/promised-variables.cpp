// With the promise, a body of opaque calls still has its counters, temporaries and reductions found.
// RUN: %check-run --build 'cpu,auto -O2' --build 'cpu -O0' %s
// RUN: %check-run --build 'cpu -O2' %s -stdlib=libc++
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <string>
#include <vector>

#define PROMISED [[parallel, parloop::independent]]
#define MAX(a, b) ((a) > (b) ? (a) : (b))

[[gnu::weak]] double hidden(int i) { return (i * 7919 % 1009) / 8.0 - 20; }
[[gnu::weak]] void split(int i, int *low, int &high) { *low = i % 16, high = i / 16; }
[[gnu::weak]] void spell(char *text, int i) { std::snprintf(text, 16, "%x", i); }
[[gnu::weak]] void put(double *out, int i) { out[i] = i; }

constexpr int N = 3000;
int globalCounter, globalSum;

void reductions() {
  long double sum = 0.5L;
  double product = 1, top = -1e9, low = 1e9, most = 0;
  std::complex<double> wave;
  unsigned all = ~0u, any = 0, mix = 0;
  bool positive = true, found = false;
  int at = -1, lastAt = -1, count = 0, small = 1000, tie = -1000, bins[16] = {};
  std::vector<int> wide(50);
  PROMISED for (int i = 0; i < N; ++i) { // expect: threads
    double x = hidden(i);
    sum = sum + x - 1;
    product *= 1 + x / 1e5;
    wave += std::complex<double>(x, i);
    top = std::max(top, x);
    most = std::fmax(x, most);
    small = MAX(small, int(x));
    if (x < low)
      low = x, at = i;
    if (int(x) >= tie) {
      tie = int(x);
      lastAt = i;
    }
    all &= unsigned(x + 20) | 0xf0, any |= unsigned(x + 20), mix ^= i * 31u;
    positive = positive && x > -30;
    if (x == 50)
      found = true, ++count;
    bins[int(x + 20) % 16]++;
    wide[int(x + 20) % 50] += 2;
  }
  std::printf("%.3Lf %.6f %.3f %.3f %.3f %.3f %d\n", sum, product, wave.real(), wave.imag(), top,
              most, small);
  std::printf("%.3f %d %d %d %x %x %x %d %d %d %d %d\n", low, at, tie, lastAt, all, any, mix,
              positive, found, count, bins[3], wide[7]);
}

void keepsLastNaN() {
  double m = 0;
  PROMISED for (int i = 0; i < N; ++i) { // expect: threads
    double x = i == N - 3 ? NAN : hidden(i);
    m = MAX(m, x);
  }
  std::printf("%.3f\n", m);
}

void temporaries() {
  int i, j, low, high, seen = -1;
  double t, row[8] = {}, out[N];
  char text[16];
  struct {
    double x, y;
  } point;
  std::string word;
  std::vector<int> digits, work(8);
  PROMISED for (i = 0; i < N; ++i) { // expect: threads
    t = hidden(i);
    split(i, &low, high);
    spell(text, i);
    point.x = t, point.y = low + high;
    for (j = 0; j < 8; ++j)
      row[j] = t * j, work[j] = i + j;
    word = std::to_string(i);
    digits.clear();
    for (char c : word)
      digits.push_back(c - '0');
    if (i % 700 == 5)
      seen = i;
    out[i] = row[i % 8] + work[i % 7] + point.x * point.y + std::strlen(text) + digits.back();
  }
  double sum = 0;
  for (double x : out)
    sum += x;
  std::printf("%d %d %.3f %d %.3f %.3f %s %zu %d %.3f\n", i, j, t, seen, row[7], point.y,
              word.c_str(), digits.size(), work[3], sum);
}

void forms(std::vector<double> &v, double *total) {
  PROMISED for (double &x : v) x = hidden(int(&x - v.data())); // expect: threads
  PROMISED for (auto it = v.rbegin(); it != v.rend(); ++it) *it += hidden(3); // expect: threads
  PROMISED for (size_t i = v.size(); i-- > 0;) v[i] += hidden(int(i)); // expect: threads
  int k = 0, step = 3, i = 0;
  double *p = v.data();
  PROMISED while (i < N - 2) { // expect: threads
    *p++ += hidden(k);
    k += 2;
    i += step;
  }
  PROMISED for (globalCounter = N - 1; globalCounter >= 0; globalCounter -= 2) { // expect: threads
    globalSum += int(hidden(globalCounter));
    *total += v[globalCounter];
  }
  std::map<int, double> table;
  for (int key = 0; key < 500; ++key)
    table[key] = key;
  PROMISED for (auto &[key, value] : table) value += hidden(key); // expect: threads
  PROMISED for (int j = 0; j < N; ++j) put(v.data(), j); // expect: threads
  std::printf("%d %d %td %d %d %.3f %.3f %.3f\n", i, k, p - v.data(), globalCounter, globalSum,
              *total, table[77], v[5]);
}

struct Base {
  double weight = 2, total = 0;
};
template <typename T> struct Model : Base {
  std::vector<T> values = std::vector<T>(N);
  [[gnu::noinline]] virtual double at(int i) const { return hidden(i); }

  void run() {
    PROMISED for (int i = 0; i < N; ++i) { // expect: threads
      auto scaled = [&, i](double x) { return x * weight + i; };
      values[i] = T(scaled(at(i)));
      total += values[i];
    }
    std::printf("%.3f\n", total);
  }
};

int main() {
  reductions();
  keepsLastNaN();
  temporaries();
  std::vector<double> v(N);
  double total = 1;
  forms(v, &total);
  Model<int>().run();
  Model<double>().run();
  auto [scale, shift] = std::pair(2.0, 1);
  auto apply = [&, copy = shift](auto factor) {
    PROMISED for (int i = 0; i < N; ++i) { // expect: threads
      v[i] = hidden(i) * factor * scale + copy;
      total += scale;
    }
  };
  apply(2);
  apply(0.5);
  std::printf("%.3f %.3f\n", v[9], total);
}
