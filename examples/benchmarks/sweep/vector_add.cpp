// Adds two vectors of SIZE floats, REPEATS times, and prints the seconds that it took. The time
// includes whatever a device needs: its start, its copies, and fetching the result.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <unistd.h>
#include <vector>

[[gnu::noinline]] static void add(int n, const float *a, const float *b, float *c) {
  [[parallel]] for (int i = 0; i < n; ++i)
    c[i] = a[i] + b[i];
}

int main(int argc, char **argv) {
  if (argc != 3)
    return std::fputs("usage: vector_add SIZE REPEATS\n", stderr), EXIT_FAILURE;
  int n = std::stoi(argv[1]), repeats = std::stoi(argv[2]);
  std::vector<float> a(n, 1), b(n, 2), c(n);

  auto start = std::chrono::steady_clock::now();
  for (int repeat = 0; repeat < repeats; ++repeat)
    add(n, a.data(), b.data(), c.data());
  getppid(); // parloop keeps nothing on a device across an unknown call.
  std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;

  std::printf("%.9f\n", taken.count());
  return c == std::vector<float>(n, 3) ? EXIT_SUCCESS : EXIT_FAILURE;
}
