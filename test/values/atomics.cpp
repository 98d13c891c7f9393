// Atomics whose old values are unused, while another thread updates them too.
// RUN: %check-run --build 'cpu,opencl -O2' --build 'cpu -O0' %s -std=c++20 -pthread
// RUN: %check-run --build 'cpu -O2' %s -std=c++20 -pthread -stdlib=libc++
#include <atomic>
#include <cstdio>
#include <thread>
#include <vector>

enum { N = 40000, Bins = 50 };
static int keys[N], squares[N];
static std::atomic<long> bins[Bins];
static struct {
  std::atomic<int> count;
  std::atomic<unsigned> seen;
  std::atomic<double> weight;
  std::atomic<bool> found;
} totals;
static std::atomic<int> highest;
static int plain, legacy[Bins];

static void count() {
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
    squares[i] = i * i;
    ++bins[keys[i]];
    bins[keys[i] / 2].fetch_sub(3, std::memory_order_relaxed);
  }
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
    totals.count++;
    if (keys[i] < 20)
      totals.seen |= 1U << keys[i], totals.count += 2;
    totals.weight += 0.5;
    if (keys[i] == 7)
      totals.found = true;
  }
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
    int old = std::atomic_ref(plain).load();
    while (!std::atomic_ref(plain).compare_exchange_weak(old, old + keys[i])) {
    }
    for (int top = highest; top < keys[i] && !highest.compare_exchange_weak(top, keys[i]);) {
    }
    __sync_fetch_and_add(&legacy[keys[i]], 2);
    __atomic_sub_fetch(&legacy[i % Bins], 1, __ATOMIC_RELAXED);
  }
}

static void neighbours() {
  std::atomic<int> next = 0;
  [[parallel]] for (int i = 0; i < N; ++i) // expect: sequential
    squares[next++] = i;
  std::atomic<bool> ready = true;
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: sequential
    while (!ready.load()) {
    }
    squares[i] += i;
  }
  [[parallel]] for (int i = 0; i < N; ++i) // expect: sequential
    squares[i] += ready.exchange(false);
}

int main() {
  for (int i = 0; i < N; ++i)
    keys[i] = i * 7919L % Bins;
  std::atomic<bool> done = false;
  long turns = 0;
  std::thread other([&] {
    for (; !done; ++turns) {
      ++bins[turns % Bins], ++totals.count, totals.weight += 1, ++std::atomic_ref(plain);
      __sync_fetch_and_add(&legacy[turns % Bins], 1);
    }
  });
  for (int round = 0; round < 20; ++round)
    count();
  done = true;
  other.join();
  long sum = 0;
  for (int b = 0; b < Bins; ++b)
    sum += (bins[b] + legacy[b] - 2 * (turns / Bins + (b < turns % Bins))) * (b + 1);
  std::printf("%ld %ld %u %.1f %d %ld\n", sum, totals.count - turns, totals.seen.load(), totals.weight - turns,
              totals.found.load(), plain - turns);
  neighbours();
  std::printf("%d %d %d\n", highest.load(), squares[0], squares[N - 1]);
}
