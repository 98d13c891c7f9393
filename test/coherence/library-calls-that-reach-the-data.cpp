// The neighbours of c-library.c and cxx-library.cpp: calls through which more than their arguments
// is used.
// RUN: %check-run --build 'opencl -O2 -std=c++17' --build 'opencl -O0 -stdlib=libc++' %s
#include "Inputs/common.h"

#include <atomic>
#include <cstdlib>
#include <list>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <unistd.h>

static unsigned a[N];

static void step(unsigned *data = a) {
  [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
    data[i] = mix(data[i] + i);
}

static void comparatorLaunches() {
  static unsigned keys[8], total;
  [[parallel]] for (int i = 0; i < 8; ++i) // expect: parallel
    keys[i] = mix(i + 1);
  std::qsort(keys, 8, sizeof *keys, [](const void *x, const void *y) {
    unsigned sum = 0;
    [[parallel]] for (int i = 0; i < 8; ++i) // expect: parallel
      sum += keys[i] * i;
    total += sum != 0;
    return *static_cast<const unsigned *>(x) < *static_cast<const unsigned *>(y) ? -1 : 1;
  });
  [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
    a[i] = keys[i % 8];
  show("comparator", a);
}

/// Its results must not come back later, over whatever has that part of the stack by then.
[[gnu::noinline]] static void throwPastArray(std::string &text) {
  unsigned local[N] = {};
  step(local), step();
  text.insert(a[0] | 1000, "x");
  show("not reached", local);
}

static void libraryThrows() {
  std::string text = "short";
  try {
    throwPastArray(text);
  } catch (const std::out_of_range &) {
    show("thrown", a);
  }
}

template <typename Flag> static void handOver(const char *name, Flag &turn, void (*wait)()) {
  turn = 0;
  std::thread other([&] {
    for (int round = 0; round < 3; ++round) {
      while (turn != 1)
        usleep(100);
      a[round] += a[100], turn = 0;
    }
  });
  other.detach();
  for (int round = 0; round < 3; ++round) {
    step();
    for (turn = 1; turn != 0;)
      wait();
  }
  step(), show(name, a);
}

/// The loop follows links that the library's compiled code changes.
static void loopWalksContainers() {
  std::list<unsigned> items = {1, 2, 3};
  std::map<unsigned, unsigned> table;
  for (unsigned round = 0; round < 60; ++round) {
    for (unsigned k = 0; k < 3; ++k)
      table[mix(3 * round + k) % 200] = round + 1;
    table.erase(table.lower_bound(mix(round) % table.rbegin()->first));
    round % 4 == 0 ? items.reverse() : items.push_back(round);
    [[parallel]] for (int i = 0; i < 200; ++i) { // expect: parallel
      auto found = table.find(i);
      a[i] = mix(a[i] + (found == table.end() ? items.back() + items.front() : found->second));
    }
  }
  show("containers", a);
}

int main() {
  comparatorLaunches(), libraryThrows(), loopWalksContainers();
  static std::atomic<int> atomic;
  static volatile int plain;
  handOver("atomic", atomic, [] {});
  handOver("volatile", plain, [] { usleep(100); });
}
