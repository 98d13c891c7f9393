// Writing to a stream may be how one thread tells another that data is ready.
// RUN: rm -rf %t && mkdir %t && cd %t && %cxx -O2 %s -o a.out
// RUN: env PARLOOP_DEVICE=opencl PARLOOP_PROFILE=profile.json ./a.out | FileCheck %s
// RUN: %python %S/Inputs/moved.py profile.json | FileCheck %s --check-prefix=MOVED
#include "Inputs/common.h"

#include <fcntl.h>
#include <fstream>
#include <sys/socket.h>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

unsigned a[N], rounds;

static void fill(unsigned value) {
  [[parallel]] for (int i = 0; i < N; ++i)
    a[i] = value;
}

/// The answer comes through a regular file, which this thread can poll with no unknown call.
template <typename Tell> static void handOver(const char *name, int from, Tell tell) {
  FILE *answers = tmpfile();
  std::thread reader([&] {
    char ready;
    if (read(from, &ready, 1) == 1)
      (void)!pwrite(fileno(answers), &a[N / 2], sizeof a[0], 0);
  });
  fill(++rounds);
  tell();
  unsigned seen = 0;
  while (fread(&seen, sizeof seen, 1, answers) != 1)
    rewind(answers);
  reader.join();
  printf("%s %u\n", name, seen);
}

static void throughStdio(const char *name, int from, int to) {
  FILE *stream = fdopen(to, "w");
  handOver(name, from, [=] { fputc('!', stream), fflush(stream); });
}

int main() {
  int ends[2];
  if (pipe(ends) != 0)
    return 1;
  // CHECK: pipe 1
  throughStdio("pipe", ends[0], ends[1]);
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0 || mkfifo("fifo", 0600) != 0)
    return 1;
  // CHECK-NEXT: socket 2
  throughStdio("socket", ends[0], ends[1]);
  int fifo = open("fifo", O_RDWR);
  // CHECK-NEXT: fifo 3
  throughStdio("fifo", fifo, open("fifo", O_WRONLY));
  std::ofstream stream("fifo");
  // CHECK-NEXT: ofstream 4
  handOver("ofstream", fifo, [&] { stream << std::endl; });

  // Pipes to other processes cost nothing, so the array comes down only once more.
  // MOVED: up 0 down 5
  FILE *child = popen("cat > /dev/null", "w");
  for (int step = 0; step < 10; ++step) {
    fill(step);
    fprintf(child, "%d\n", step);
    printf("%d\n", step);
  }
  return pclose(child);
}
