// Output, exceptions and exits come as in the original loop.
// RUN: %check-run --build 'cpu -O2' %s
// RUN: %check-run --build 'cpu -O2' %s -stdlib=libc++
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

constexpr int N = 4000;

[[gnu::weak]] int hidden(int i, int bad) {
  if (i >= bad && i % 5 == 0)
    throw std::runtime_error("at " + std::to_string(i));
  return i % 13;
}

static std::vector<int> out(N);

static void report() {
  long sum = 0;
  for (int x : out)
    sum += x;
  std::printf("%ld\n", sum);
}

int main() {
  int i = 0, total = 0;
  try {
    [[parallel, parloop::independent]] for (i = 0; i < N; ++i) // expect: threads
      total += hidden(i, 1502);
  } catch (const std::exception &error) {
    std::printf("%s %d %d\n", error.what(), i, total);
  }

  [[parallel, parloop::independent]] for (int k = 0; k < N; ++k) { // expect: threads
    int x = hidden(k, N);
    if (k % 500 == 0)
      std::printf("%d %d\n", k, x);
    if (k % 900 == 1)
      std::cout << k << std::endl;
  }

  std::atomic<int> done = 0;
  std::mutex mutex;
  [[parallel, parloop::independent]] for (int k = 0; k < N; ++k) { // expect: threads
    done += hidden(k, N);
    std::lock_guard lock(mutex);
    if (k == 3000)
      std::puts("locked");
  }
  std::printf("%d\n", done.load());

  // Without the promise, what later iterations have written is undone.
  std::map<std::string, int> table;
  std::vector<std::string> keys(N);
  for (int k = 0; k < N; ++k)
    table[keys[k] = std::to_string(k)] = k;
  keys[1234] = keys[3000] = "missing";
  try {
    [[parallel]] for (int k = 0; k < N; ++k) // expect: threads
      out[k] = int(table.at(keys[k]) * 1.5L);
  } catch (const std::out_of_range &) {
    report();
  }

  std::atexit(report);
  [[parallel]] for (int k = 0; k < N; ++k) {
    out[k] = int(std::to_string(k).size());
    if (k > 700 && k % 11 == 0) {
      std::printf("stopped at %d\n", k);
      std::exit(0);
    }
  }
}
