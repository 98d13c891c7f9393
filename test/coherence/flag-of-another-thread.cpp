// Polling a flag that another thread may raise costs nothing until it does, but for the first time.
// RUN: %check-run --build 'opencl -O2' --build 'opencl -O0' %s
// transfer-limit: 270000
#include "Inputs/common.h"

#include <atomic>
#include <mutex>
#include <thread>

static unsigned a[N];
static std::atomic<bool> stop;
static volatile double sink;

int main() {
  std::mutex finished;
  finished.lock();
  std::thread watchdog([&] { finished.lock(), stop = true, finished.unlock(); });
  for (int step = 0; step < 20 && !stop; ++step) {
    [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
      a[i] = mix(a[i] + i);
    sink = a[step];
  }
  finished.unlock();
  watchdog.join();
  show("result", a);
}
