// Times a workload and checks its result. A workload is a class with
//
//   explicit Workload(int size)   makes the input
//   void run()                    the natural loop; it may be called many times
//   result()                      a contiguous range of numbers
//   tolerance                     the error allowed, relative to 1 + |right answer|
//
// Its program takes `SIZE REPEATS write|check FILE`, and prints its figures as JSON.
#ifndef BENCHMARKS_HARNESS_H
#define BENCHMARKS_HARNESS_H

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <span>
#include <string>
#include <vector>

namespace bench {

/// Sums over every call, warm-up included, under the names that parloop's profile uses.
struct DeviceCosts {
  double kernel_seconds = 0, to_device_seconds = 0, to_host_seconds = 0;
  std::size_t bytes_to_device = 0, bytes_to_host = 0;
};

/// Filled in by peers that drive a device themselves.
inline DeviceCosts costs;

[[noreturn]] inline void fail(const std::string &message) {
  std::fprintf(stderr, "error: %s\n", message.c_str());
  std::exit(EXIT_FAILURE);
}

inline std::uint32_t hash(std::uint32_t x) {
  x = (x ^ x >> 16) * 0x7feb352d;
  x = (x ^ x >> 15) * 0x846ca68b;
  return x ^ x >> 16;
}

/// The same numbers whatever the compiler and the library.
template <class T> std::vector<T> uniform(std::size_t count, T low, T high, std::uint32_t seed) {
  std::vector<T> values(count);
  seed = hash(seed);
  for (T &value : values)
    value = low + (high - low) * T(int(hash(seed++) >> 8)) / T(1 << 24);
  return values;
}

template <class... Arrays> double bytes(const Arrays &...arrays) {
  return (std::span(arrays).size_bytes() + ...);
}

template <class Function> double seconds(Function function) {
  // parloop keeps nothing on a device across a volatile access, so a call pays for all its copies.
  [[maybe_unused]] static volatile int fence;
  fence = 0;
  auto start = std::chrono::steady_clock::now();
  function();
  fence = 0;
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class T> void write(std::span<const T> result, const std::string &path) {
  std::ofstream file(path, std::ios::binary);
  if (!file.write(reinterpret_cast<const char *>(result.data()), result.size_bytes()).flush())
    fail("cannot write " + path);
}

template <class T>
void check(std::span<const T> result, double tolerance, const std::string &path) {
  std::vector<T> wanted(result.size());
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char *>(wanted.data()), result.size_bytes()))
    fail("cannot read " + path);
  for (std::size_t i = 0; i < result.size(); ++i) {
    double got = result[i], right = wanted[i];
    if (!(std::abs(got - right) <= tolerance * (1 + std::abs(right))))
      fail("element " + std::to_string(i) + " is " + std::to_string(got) + ", not " +
           std::to_string(right));
  }
}

template <class Workload> int measure(int argc, char **argv) {
  if (argc != 5)
    fail("expected SIZE REPEATS write|check FILE");
  Workload workload(std::stoi(argv[1]));
  double first = seconds([&] { workload.run(); }), rest = 0;
  for (int left = std::stoi(argv[2]); left > 0; --left)
    rest += seconds([&] { workload.run(); });

  if (argv[3] == std::string("write"))
    write(workload.result(), argv[4]);
  else
    check(workload.result(), Workload::tolerance, argv[4]);
  std::printf(R"({"first_seconds": %.9f, "repeat_seconds": %.9f, "kernel_seconds": %.9f, )"
              R"("to_device_seconds": %.9f, "to_host_seconds": %.9f, )"
              R"("bytes_to_device": %zu, "bytes_to_host": %zu})"
              "\n",
              first, rest, costs.kernel_seconds, costs.to_device_seconds, costs.to_host_seconds,
              costs.bytes_to_device, costs.bytes_to_host);
  return EXIT_SUCCESS;
}

} // namespace bench

#define BENCHMARK_MAIN(Workload)                                                                   \
  int main(int argc, char **argv) { return bench::measure<Workload>(argc, argv); }

// A peer defines PEER, includes the workload for its data, and overrides `run`.
#ifdef PEER
#define BENCHMARK(Workload)
#else
#define BENCHMARK(Workload) BENCHMARK_MAIN(Workload)
#endif

#endif
