// Launches from several threads at once, and from a child forked while the team is running.
// RUN: %check-run --build 'cpu,auto -O2' %s
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 100000, THREADS = 4 };
static int data[THREADS + 1][N];

static void *work(void *own) {
  int *a = own;
  for (int step = 0; step < 100; ++step) {
    [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
      a[i] = (a[i] + i + step) % 1009;
  }
  return 0;
}

int main(void) {
  pthread_t threads[THREADS];
  for (int t = 0; t < THREADS; ++t)
    pthread_create(&threads[t], 0, work, data[t]);
  work(data[THREADS]);
  pid_t child = fork();
  if (child == 0) {
    work(data[THREADS]);
    _exit(data[THREADS][777] % 100);
  }
  int status;
  waitpid(child, &status, 0);
  printf("child %d\n", status);
  for (int t = 0; t < THREADS; ++t) {
    pthread_join(threads[t], 0);
    printf("%d\n", data[t][N - 1 - t]);
  }
}
