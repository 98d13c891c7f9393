// A thread that only computes can be cancelled asynchronously, or ended by its own signal handler.
// RUN: %cc -O2 -pthread %s -o %t
// RUN: env PARLOOP_DEVICE=cpu %t | FileCheck %s
// CHECK: stopped 20 threads
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static unsigned states[1 << 16];
static sem_t started;

static void leave(int) { pthread_exit(NULL); }

static void *compute(void *) {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  sem_post(&started);
  for (;;) {
    [[parallel]] for (int i = 0; i < 1 << 16; ++i)
      states[i] = states[i] * 3 + i;
  }
}

int main(void) {
  signal(SIGUSR1, leave);
  sem_init(&started, 0, 0);
  int stopped = 0;
  for (pthread_t worker; stopped < 20; stopped += pthread_join(worker, NULL) == 0) {
    pthread_create(&worker, NULL, compute, NULL);
    sem_wait(&started);
    usleep(2000);
    stopped % 2 ? pthread_cancel(worker) : pthread_kill(worker, SIGUSR1);
  }
  printf("stopped %d threads\n", stopped);
}
