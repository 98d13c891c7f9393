// Launches over ever new blocks, slices and threads. The first argument is how many there are.
// RUN: %cc -O2 -pthread %s -o %t
// RUN: env PARLOOP_DEVICE=opencl %t 12000 | FileCheck %s
// CHECK: flat
#include "Inputs/common.h"

#include <pthread.h>
#include <stdlib.h>

static void *work(void *count) {
  static unsigned pool[1 << 16];
  for (long t = 0; t < (long)count; ++t) {
    int n = 16 + mix(t) % 3000;
    unsigned *block = malloc(n * sizeof *block), *slice = pool + mix(t + 1) % 60000;
    [[parallel]] for (int i = 0; i < n; ++i)
      block[i] = slice[i] += i;
    free(block);
  }
  return NULL;
}

static long residentKiB(void) {
  long pages = 0;
  FILE *file = fopen("/proc/self/statm", "r");
  fscanf(file, "%*d %ld", &pages);
  fclose(file);
  return 4 * pages;
}

int main(int argc, char **argv) {
  long before = 0;
  for (int round = 0; round < 40; ++round) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, (void *)(atol(argv[1]) / 40));
    pthread_join(thread, NULL);
    if (round == 9)
      before = residentKiB();
  }
  long growth = residentKiB() - before;
  printf("%s: %ld KiB more\n", growth < 2048 ? "flat" : "growing", growth);
}
