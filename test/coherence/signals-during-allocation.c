// A valid handler must not start a copy: it may have interrupted malloc.
// RUN: %check-run %s -D_DEFAULT_SOURCE
// transfer-limit: 140000
#include "Inputs/common.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

static unsigned a[N];
void *blocks[64];

[[gnu::noinline]] static void tick(void) { (void)!write(2, "", 0); }
static void onTimer(int) { tick(); }

int main(void) {
  signal(SIGALRM, onTimer);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
  for (int t = 0; t < 20; ++t) {
    [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
      a[i] = mix(a[i] + i);
    for (int i = 0; i < 20000; ++i) {
      free(blocks[i % 64]);
      blocks[i % 64] = malloc(2000 + i % 999);
    }
  }
  show("result", a);
}
