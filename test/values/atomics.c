// C's atomic types and OpenMP's atomic updates.
// RUN: %check-run --build 'cpu,opencl -O2' %s -std=c23 -fopenmp
#include <stdatomic.h>
#include <stdio.h>

enum { N = 30000 };
static atomic_int hits;
static _Atomic unsigned char small[8];
static _Atomic float weight;
static double bins[16];
static int low = N;

int main(void) {
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
    hits++;
    hits += i % 3;
    atomic_fetch_add(&small[i * i % 8], 1);
    weight -= 0.25;
    __atomic_fetch_min(&low, i % 100 - 7, __ATOMIC_RELAXED);
  }
  long local = 0;
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
#pragma omp atomic
    bins[i * i % 16] += i % 4;
#pragma omp atomic update
    local = i + local;
  }
  int ticket, last = 0;
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: sequential
#pragma omp atomic capture
    ticket = low++;
    last = ticket;
  }
  printf("%d %d %g %g %ld %d\n", hits, small[1], weight, bins[1], local, last);
}
