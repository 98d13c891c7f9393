// Such loops among other threads, handlers, OpenMP and the compiler's options.
// RUN: %check-run --build 'cpu,auto -O2' --build 'cpu -O0 -g -fno-exceptions' %s -fopenmp
// RUN: %check-run --build 'cpu -O1 -fsanitize=address,undefined' --build 'cpu -O1 -fsanitize=thread' %s
#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

#define PROMISED [[parallel, parloop::independent]]

constexpr int N = 2000;
[[gnu::weak]] int hidden(int i) { return i * 7919 % 1009; }

constexpr long double series(int n) {
  long double sum = 0;
  [[parallel]] for (int i = 1; i <= n; ++i) sum += 1.0L / i; // expect: threads
  return sum;
}
static_assert(series(2) == 1.5L);

[[gnu::weak]] long nested(int n) {
  long sum = 0;
  PROMISED for (int i = 0; i < n; ++i) sum += hidden(i);
  std::vector<int> ones(n, 1);
  [[parallel]] for (int i = 0; i < n; ++i) sum += ones[i];
  return sum;
}

struct Table {
  std::vector<std::string> names;
  Table() : names(N) {
    [[parallel]] for (int i = 0; i < N; ++i) names[i] = std::to_string(i); // expect: threads
  }
};
static Table table;

static volatile std::sig_atomic_t ticks;
static std::vector<int> out(N);

int main() {
  std::printf("%.9Lf %s\n", series(N + hidden(0)), table.names[5].c_str());
  long totals[3] = {};
  std::vector<std::thread> threads;
  for (long &total : totals)
    threads.emplace_back([&total] {
      PROMISED for (int i = 0; i < 200; ++i) total += nested(i); // expect: threads
    });
  for (std::thread &thread : threads)
    thread.join();
  std::printf("%ld %ld\n", totals[0], totals[2]);

  int entered = 0, scale = 3;
  std::array<int, 8> row = {};
  PROMISED for (int i = 0; i < N; ++i) { // expect: threads
    int sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int j = 0; j < 8; ++j)
      sum += j * scale + i;
    std::fill(row.begin(), row.end(), sum);
    auto [first, second] = std::pair(hidden(i), row[i % 8]);
    out[i] = first + second;
#pragma omp critical
    entered += first;
  }
  std::printf("%d %d %d\n", entered, out[77], row[2]);

  std::signal(SIGALRM, [](int) { ticks = ticks + 1 + (std::getenv("NOTHING") != nullptr); });
  ualarm(3000, 0);
  PROMISED for (int i = 0; i < 100; ++i) out[i] = usleep(300) * 0 + i; // expect: threads
  std::printf("%d %d\n", int(ticks), out[99]);
}
