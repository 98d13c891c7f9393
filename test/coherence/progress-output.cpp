// Printing, reading clocks, allocating and libm leave the array where it is.
// RUN: %check-run --build 'opencl -O0' --build 'opencl -O1' --build 'opencl -O3 -g' %s
// transfer-limit: 140000
#include "Inputs/common.h"

#include <chrono>
#include <cmath>
#include <fstream>
#include <iostream>
#include <vector>

int main(int argc, char **argv) {
  std::ofstream log("/dev/null");
  std::vector<unsigned> a(N, 1);
  for (int step = 0; step < 20; ++step) {
    auto start = std::chrono::steady_clock::now();
    [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
      a[i] = mix(a[i] + i);
    std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    std::vector<double> history(step + 1, std::log(step + 1.0));
    printf("%s %d %f\n", argc ? "step" : argv[0], step, history.back());
    std::cout << "probe " << a[77] << ' ' << 0.5 * step << std::endl;
    log << took.count() << '\n' << std::flush;
  }
  show("result", a.data());
}
