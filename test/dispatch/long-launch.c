// A launch on `cpu` that would take hours lets in signal handlers, the signals that end the
// process, and the loops of other threads. Each run ends only if it does.
// RUN: %cc -O2 -pthread %s -o %t -lm
// RUN: env PARLOOP_DEVICE=cpu %t handler | FileCheck %s --check-prefix=HANDLER
// RUN: env PARLOOP_DEVICE=cpu not --crash %t alarm
// RUN: env PARLOOP_DEVICE=cpu %t thread | FileCheck %s --check-prefix=THREAD
// RUN: env CUDA_VISIBLE_DEVICES= %t thread | FileCheck %s --check-prefix=THREAD
// HANDLER: interrupted three times
// THREAD: the short loop gave 15
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

static unsigned states[1 << 20];

static void count(int number) {
  static volatile sig_atomic_t calls;
  (void)number;
  if (++calls == 3)
    exit(puts("interrupted three times") < 0);
}

static void *display(void *unused) {
  int bar[16] = {0};
  usleep(50000);
  [[parallel]] for (int i = 0; i < 16; ++i)
    bar[i] += i;
  printf("the short loop gave %d\n", bar[15]);
  fflush(stdout);
  _exit(unused != NULL);
}

int main(int, char **words) {
  pthread_t other;
  if (strcmp(words[1], "handler") == 0)
    signal(SIGALRM, count);
  if (strcmp(words[1], "thread") == 0)
    pthread_create(&other, NULL, display, NULL);
  else
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
  [[parallel]] for (int i = 0; i < 1 << 20; ++i) {
    unsigned x = i;
    for (int k = 0; k < 10000000; ++k)
      x = x * x + k;
    states[i] = x;
  }
  return states[5] != 0;
}
