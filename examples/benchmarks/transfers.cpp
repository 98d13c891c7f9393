// The rates of copies to and from the named device, and of a loop that streams through it.
//
//   PARLOOP_DEVICE=cuda transfers MEBIBYTES
//
// Each array has that size. With PARLOOP_MEMORY_LIMIT below it, the loops run in chunks.
#include <parloop/parloop.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <unistd.h>
#include <vector>

namespace {

/// Prints the median of several runs.
template <class Loop> void report(const char *name, Loop loop) {
  std::vector<double> rates(8);
  for (double &rate : rates) {
    parloop::counters before = parloop::read_counters();
    auto start = std::chrono::steady_clock::now();
    loop();
    getppid(); // An unknown call writes everything back.
    std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    parloop::counters after = parloop::read_counters();
    rate = (after.bytes_to_device - before.bytes_to_device + after.bytes_to_host -
            before.bytes_to_host) /
           taken.count();
  }
  std::sort(rates.begin() + 1, rates.end());
  std::printf("%-6s %5.1f GB/s on %s\n", name, rates[4] / 1e9, parloop_last_device());
}

} // namespace

int main(int argc, char **argv) {
  const long n = (argc > 1 ? std::strtol(argv[1], nullptr, 10) : 0) * (1 << 20) / sizeof(float);
  if (n <= 0) {
    std::fputs("usage: transfers MEBIBYTES\n", stderr);
    return 2;
  }
  std::vector<float> a(n, 1), b(n, 2), c(n);
  float largest = 0;
  report("up", [&] {
    [[parallel]] for (long i = 0; i < n; ++i)
      largest = std::max(largest, a[i]);
  });
  report("down", [&] {
    [[parallel]] for (long i = 0; i < n; ++i)
      c[i] = 5;
  });
  report("stream", [&] {
    [[parallel]] for (long i = 0; i < n; ++i)
      c[i] = a[i] + b[i];
  });
  return largest == 1 && std::count(c.begin(), c.end(), 3) == n ? 0 : 1;
}
