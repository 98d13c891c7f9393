#include <cstdio>

extern "C" void log_step(int step) {
  if (step % 25 == 0)
    std::printf("step %d\n", step);
}
