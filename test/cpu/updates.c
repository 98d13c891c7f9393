// Small arrays get a copy for each thread, and large ones atomics. Neither touches an element that
// the loop does not.
// RUN: %check-run --build 'cpu,cpu-baseline -O2' %s
// RUN: %cc -O2 %s -o %t && env PARLOOP_DEVICE=cpu PARLOOP_THREADS=9 %t > %t.many
// RUN: env PARLOOP_DEVICE=sequential %t | diff - %t.many
//
// ThreadSanitizer finds no race in the runtime's handling of the copies.
// RUN: %cc -O1 -w -fsanitize=thread %s -o %t && env PARLOOP_DEVICE=cpu PARLOOP_THREADS=3 %t
#define _DEFAULT_SOURCE
#include <stdio.h>
#include <sys/mman.h>

enum { N = 50000 };
static unsigned keys[N];
static int wide[1 << 22];

int main(void) {
  for (unsigned i = 0; i < N; ++i)
    keys[i] = i * 2654435761U >> 10;
  int *bins = mmap(0, 3 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(bins + 1024, 4096, PROT_READ);
  float lowest[8] = {9, 9, 9, 9, 9, 9, 9, -1};
  unsigned char flags[16] = {0};

  [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
    ++bins[keys[i] % 2 * 2048 + keys[i] % 7];
  [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
    wide[keys[i] & ~0xFFF] += i;
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
    float value = keys[i] % 1000 + 1.5F;
    if (value < lowest[i % 8])
      lowest[i % 8] = value;
    flags[keys[i] % 16] ^= i;
  }

  unsigned checksum = 0;
  for (int i = 0; i < 1 << 22; ++i)
    checksum = checksum * 31 + wide[i] + bins[i % 3072] + flags[i % 16] + (int)lowest[i % 8];
  printf("%u\n", checksum);
}
