// Times a workload and checks its result. A workload is a class with
//
//   explicit Workload(int size)   makes the input
//   void run()                    the natural loop; every call gives the same result
//   result()                      a contiguous range of numbers
//   tolerance                     the error allowed, relative to 1 + |right answer|
//
// and perhaps
//
//   bytes() or flops()            the least traffic or arithmetic that a call needs
//   expected(int element)         one element, worked out alone, where all would take too long
//   outliers                      the share of elements that may be off by more than `tolerance`
//   warm_up()                     starts the threads or the driver with some other loop
//
// Its program takes `SIZE [COMMAND]...`. Given no commands, it reads them from stdin, one a line.
// It answers each with a line of JSON.
//
//   describe     what the workload says of itself
//   run          calls run() and gives its time
//   first        the same, straight after warm_up()
//   batch N      calls run() N times with nothing between, and gives their time
//   kernels N    runs the kernels once, and then up to N times more with the data left in place.
//                That may spoil the result
//   write FILE   saves the result
//   check FILE   compares the result with a saved one
//   sample       compares some of the result with expected()
#ifndef BENCHMARKS_HARNESS_H
#define BENCHMARKS_HARNESS_H

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <span>
#include <string>
#include <unistd.h>
#include <vector>

namespace bench {

/// `for (Repeats repeats; repeats.next();)` goes round once, and again as `kernels N` asks.
/// A launch just after a long copy takes up to 0.1 ms more, so the first round is not counted.
class Repeats {
public:
  static inline int wanted = 0, done = 0;
  /// The CUDA peer adds to `device_seconds`; the others have only the host's clock.
  static inline double host_seconds = 0, device_seconds = 0;

  bool next() {
    if (++round == 0)
      return true;
    if (round == 1) {
      start = Clock::now();
      device_seconds = 0;
    }
    done = round - 1;
    host_seconds = std::chrono::duration<double>(Clock::now() - start).count();
    return done < wanted && (done == 0 || host_seconds < 0.1);
  }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start;
  int round = -1;
};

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
  // parloop keeps nothing on a device across an unknown call, so a call pays for all its copies.
  getppid();
  auto start = std::chrono::steady_clock::now();
  function();
  getppid();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class T> void write(std::span<const T> result, const std::string &path) {
  std::ofstream file(path, std::ios::binary);
  if (!file.write(reinterpret_cast<const char *>(result.data()), result.size_bytes()).flush())
    fail("cannot write " + path);
}

/// Fails as soon as more of \p count elements are wrong than the workload allows.
template <class Workload> class Judge {
public:
  explicit Judge([[maybe_unused]] std::size_t count) {
    if constexpr (requires { Workload::outliers; })
      allowed = count * Workload::outliers;
  }

  void compare(std::size_t element, double got, double right) {
    if (!(std::abs(got - right) <= Workload::tolerance * (1 + std::abs(right))) && allowed-- == 0)
      fail("element " + std::to_string(element) + " is " + std::to_string(got) + ", not " +
           std::to_string(right));
  }

private:
  std::size_t allowed = 0;
};

template <class Workload> void check(const Workload &workload, const std::string &path) {
  auto result = workload.result();
  Judge<Workload> judge(result.size());
  std::ifstream file(path, std::ios::binary);
  std::vector<typename decltype(result)::value_type> wanted(1 << 16);
  for (std::size_t start = 0; start < result.size(); start += wanted.size()) {
    std::size_t count = std::min(wanted.size(), result.size() - start);
    if (!file.read(reinterpret_cast<char *>(wanted.data()), count * sizeof(wanted[0])))
      fail("cannot read " + path);
    for (std::size_t i = 0; i < count; ++i)
      judge.compare(start + i, result[start + i], wanted[i]);
  }
}

/// Returns how many elements it compared.
template <class Workload> int sample([[maybe_unused]] const Workload &workload) {
  if constexpr (requires { workload.expected(0); }) {
    constexpr int count = 1000;
    auto result = workload.result();
    Judge<Workload> judge(count);
    for (int i = 0; i < count; ++i) {
      std::size_t element = i == 0 ? 0 : i == 1 ? result.size() - 1 : hash(i) % result.size();
      judge.compare(element, result[element], workload.expected(element));
    }
    return count;
  } else {
    return 0;
  }
}

template <class Workload> void obey(Workload &workload, const std::string &command) {
  if (command == "describe") {
    double traffic = 0, flops = 0;
    if constexpr (requires { workload.bytes(); })
      traffic = workload.bytes();
    if constexpr (requires { workload.flops(); })
      flops = workload.flops();
    std::printf(R"({"bytes": %.0f, "flops": %.0f})", traffic, flops);
  } else if (command == "run" || command == "first" || command.starts_with("batch ")) {
    int calls = command.starts_with("batch ") ? std::stoi(command.substr(6)) : 1;
    if constexpr (requires { workload.warm_up(); })
      if (command == "first")
        workload.warm_up();
    Repeats::wanted = 0;
    auto call = [&] {
      for (int i = 0; i < calls; ++i)
        workload.run();
    };
    std::printf(R"({"seconds": %.9f})", seconds(call));
  } else if (command.starts_with("kernels ")) {
    Repeats::wanted = std::stoi(command.substr(8));
#ifdef PEER
    workload.run(); // It repeats its kernels itself, between its copies.
#else
    for (Repeats repeats; repeats.next();)
      workload.run();
#endif
    std::printf(R"({"repeats": %d, "seconds": %.9f})", Repeats::done,
                Repeats::device_seconds ? Repeats::device_seconds : Repeats::host_seconds);
  } else if (command.starts_with("write ")) {
    write(workload.result(), command.substr(6));
    std::printf("{}");
  } else if (command.starts_with("check ")) {
    check(workload, command.substr(6));
    std::printf("{}");
  } else if (command == "sample") {
    std::printf(R"({"sampled": %d})", sample(workload));
  } else {
    fail("unknown command: " + command);
  }
  std::puts("");
  std::fflush(stdout);
}

template <class Workload> int serve(int argc, char **argv) {
  if (argc < 2)
    fail("expected SIZE [COMMAND]...");
  Workload workload(std::stoi(argv[1]));
  for (int i = 2; i < argc; ++i)
    obey(workload, argv[i]);
  for (std::string line; argc == 2 && std::getline(std::cin, line);)
    obey(workload, line);
  return EXIT_SUCCESS;
}

} // namespace bench

#define BENCHMARK_MAIN(Workload)                                                                   \
  int main(int argc, char **argv) { return bench::serve<Workload>(argc, argv); }

// A peer defines PEER, includes the workload for its data, and overrides `run`.
#ifdef PEER
#define BENCHMARK(Workload)
#else
#define BENCHMARK(Workload) BENCHMARK_MAIN(Workload)
#endif

#endif
