// `auto` starts a driver behind the program's back without touching its random numbers, but not in
// a program that has its own use for CUDA and may yet fork. The driver is one whose kernels do nothing.
// RUN: export LD_LIBRARY_PATH=%build/test/unit/runtime/mock
// RUN: %cc -O2 %s -o %t -DDRIVER='"/libcuda.so"' && %t | FileCheck %s --check-prefix=STARTS
// RUN: %cc -O2 %s -o %t -DDRIVER='"libcuda.so.1"' && %t | FileCheck %s --check-prefix=WAITS
// STARTS: loaded 1, random numbers intact 1
// WAITS: loaded 0, random numbers intact 1
#define _GNU_SOURCE
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static unsigned states[1 << 14];
/// nvcc's runtime leaves the driver's full name in a program, as the second build does.
static const char *volatile driver = DRIVER;

static int is_driver(struct dl_phdr_info *library, size_t, void *) {
  return strstr(library->dlpi_name, driver) != NULL;
}

int main(void) {
  static char buffer[128];
  struct random_data expected = {0};
  initstate_r(7, buffer, sizeof buffer, &expected);
  srand(7);
  int intact = 1;
  for (int step = 0; step < 100000 && clock() < 2 * CLOCKS_PER_SEC; ++step) {
    [[parallel]] for (int i = 0; i < 1 << 14; ++i)
      for (int k = 0; k < 5000; ++k)
        states[i] = states[i] * states[i] + k;
    int wanted;
    random_r(&expected, &wanted);
    intact &= rand() == wanted;
  }
  printf("loaded %d, random numbers intact %d\n", dl_iterate_phdr(is_driver, NULL), intact);
}
