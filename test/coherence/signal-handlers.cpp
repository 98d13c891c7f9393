// A handler that may use the data, or may not return, finds it current. Others cost no copies.
// RUN: %clangxx -O2 -c %S/Inputs/handler.cpp -o %t.o
// RUN: %cxx -O0 %s %t.o -o %t.0 && %cxx -O2 %s %t.o -o %t.2
// RUN: export PARLOOP_DEVICE=opencl && export PARLOOP_PROFILE=%t.json
// DEFINE: %{moved} = %python %S/Inputs/moved.py %t.json | FileCheck %s --check-prefix

// RUN: %t.0 harmless | FileCheck %s && %{moved} ONCE
// RUN: %t.2 harmless | FileCheck %s && %{moved} ONCE
// ONCE: up 1 down 1

// RUN: %t.0 reads | FileCheck %s && %{moved} EACH
// RUN: %t.2 reads | FileCheck %s && %{moved} EACH
// RUN: %t.2 writes-out | FileCheck %s && %{moved} EACH
// RUN: %t.2 exits | FileCheck %s && %{moved} EACH
// RUN: not %t.2 is-exit | FileCheck %s && %{moved} EACH
// RUN: %t.2 jumps | FileCheck %s && %{moved} EACH
// RUN: %t.2 unchecked | FileCheck %s && %{moved} EACH
// RUN: %t.2 removed | FileCheck %s && %{moved} ONCE
// EACH: up 10 down 10
// EACH: signal handler
// CHECK: seen 10
#include "Inputs/common.h"

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <string>
#include <thread>
#include <unistd.h>

unsigned a[N];
volatile std::sig_atomic_t running = 1, seen;
std::atomic<int> sender;
sigjmp_buf escape;

void readUnchecked(int);

static void stop(int number) {
  std::signal(number, stop);
  running = 0;
}
static void note(int, siginfo_t *info, void *) { sender = info->si_pid; }
static void quit(int) {
  char message[] = "terminated\n";
  (void)!write(STDERR_FILENO, message, sizeof message - 1);
  _exit(1);
}

int main(int, char **argv) {
  std::string mode = argv[1];
  void (*handler)(int) = stop;
  if (mode == "reads" || mode == "removed")
    handler = [](int) { seen = a[N / 2], running = 0; };
  if (mode == "writes-out")
    handler = [](int) { (void)!write(-1, a, sizeof a), running = 0; };
  if (mode == "exits")
    handler = [](int) { std::exit(0); };
  if (mode == "is-exit")
    handler = std::exit;
  if (mode == "jumps")
    handler = [](int) { siglongjmp(escape, 1); };
  if (mode == "unchecked")
    handler = readUnchecked;
  std::signal(SIGALRM, handler);
  if (mode == "removed")
    std::signal(SIGALRM, stop);
  std::signal(SIGTERM, quit);
  struct sigaction action = {};
  action.sa_sigaction = note;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGUSR1, &action, nullptr);
  std::atexit([] { printf("seen %u\n", seen ? seen : a[N / 2]); });
  // Another thread sends the signal once this one has written to a regular file.
  FILE *progress = tmpfile();
  std::thread([progress, self = pthread_self()] {
    for (char done; pread(fileno(progress), &done, 1, 0) != 1;)
      usleep(1000);
    pthread_kill(self, SIGALRM);
  }).detach();
  if (sigsetjmp(escape, 1) != 0)
    return 0;

  for (int step = 0; step < 10 && running; ++step) {
    [[parallel]] for (int i = 0; i < N; ++i)
      ++a[i];
  }
  fputc('.', progress), fflush(progress);
  while (running)
    ;
}
