// Another thread installs a handler while this one has data on the device, and makes no unknown call.
// RUN: %cc -O2 -pthread %s -o %t && env PARLOOP_DEVICE=opencl %t | FileCheck %s
// CHECK: seen 2
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static int a[10000];
static FILE *told, *answered;
static pthread_t first;

static void checkpoint(int number) {
  printf("seen %d\n", a[5000]);
  fflush(stdout);
  _exit(0);
}

static void awaitByte(int offset) {
  for (char byte; pread(fileno(told), &byte, 1, offset) != 1;)
    usleep(1000);
}

static void *install(void *unused) {
  awaitByte(0);
  signal(SIGUSR1, checkpoint);
  (void)!pwrite(fileno(answered), "!", 1, 0);
  awaitByte(1);
  pthread_kill(first, SIGUSR1);
  return unused;
}

int main(void) {
  told = tmpfile(), answered = tmpfile(), first = pthread_self();
  pthread_t second;
  pthread_create(&second, NULL, install, NULL);
  for (int step = 0; step < 2; ++step) {
    [[parallel]] for (int i = 0; i < 10000; ++i)
      ++a[i];
    fputc('.', told), fflush(told);
    for (char byte; fread(&byte, 1, 1, answered) != 1;)
      rewind(answered);
    rewind(answered);
  }
  for (;;)
    ;
}
