// On `cpu`, a thread's copy of a bin may overflow where the bin itself never does.
// RUN: %check-run --build 'cpu,cpu-avx2,cpu-verify -O2' %s
#include <stdio.h>

enum { N = 1 << 16, BINS = 4 };
static double weight[N], bins[BINS];
static int counts[BINS], seen[N];

int main(void) {
  // Each bin swings between -1e308 and 1e308, by steps that two terms together cannot hold.
  for (int i = 0; i < N; ++i)
    weight[i] = (i / BINS + 1) % 4 < 2 ? 1e308 : -1e308;
  for (int round = 0; round < 2; ++round) {
    // The second time, the swing is out of step with the threads' chunks.
    const int first = round * 3 * BINS;
    for (int b = 0; b < BINS; ++b)
      bins[b] = round ? -1e308 : 0;
    long total = 0;
    [[parallel]] for (int i = first; i < N; ++i) { // expect: parallel
      bins[i % BINS] += weight[i];
      counts[i % BINS] += 1;
      total += seen[i] = i;
    }
    printf("%g %g %d %ld\n", bins[0], bins[BINS - 1], counts[1], total);
  }
}
