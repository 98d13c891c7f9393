// Constant data and read-only mappings go up once, whatever is called, but never go stale.
// RUN: %clang -O2 -DOTHER_FILE -c %s -o %t.o && %cc -O2 %s %t.o -o %t
// RUN: env PARLOOP_DEVICE=opencl PARLOOP_PROFILE=%t.json %t | FileCheck %s
// RUN: %python %S/Inputs/moved.py %t.json | FileCheck %s --check-prefix=MOVED
#include "Inputs/common.h"

#include <sys/mman.h>
#include <unistd.h>

void nothing(void), reprotect(unsigned *data), remap(unsigned *data), rewrite(int file, unsigned value);

#ifdef OTHER_FILE
void nothing(void) {}
void reprotect(unsigned *data) {
  mprotect(data, Bytes, PROT_READ | PROT_WRITE);
  data[N - 1] += 10;
  mprotect(data, Bytes, PROT_READ);
}
void remap(unsigned *data) { mmap(data, Bytes, PROT_READ, MAP_PRIVATE | MAP_ANON | MAP_FIXED, -1, 0); }
void rewrite(int file, unsigned value) { (void)!pwrite(file, &value, sizeof value, 400); }
#else
static const unsigned table[N] = {[5] = 7};

static void sum(const char *when, const unsigned *data) {
  unsigned total = 0;
  [[parallel]] for (int i = 0; i < N; ++i)
    total += data[i];
  printf("%s %u\n", when, total);
}

int main(void) {
  FILE *stream = tmpfile();
  int file = fileno(stream);
  fwrite(table, 1, Bytes, stream), fflush(stream);
  unsigned *mapped = mmap(NULL, Bytes, PROT_READ, MAP_PRIVATE, file, 0);
  unsigned *shared = mmap(NULL, Bytes, PROT_READ, MAP_SHARED, file, 0);
  // CHECK-COUNT-60: same 7
  for (int step = 0; step < 20; ++step)
    sum("same", table), sum("same", mapped), sum("same", shared), nothing();

  // CHECK-NEXT: unknown write 8
  // CHECK-NEXT: shared 8
  rewrite(file, 1), sum("unknown write", mapped), sum("shared", shared);
  // CHECK-NEXT: known write 9
  unsigned value = 2;
  (void)!pwrite(file, &value, sizeof value, 400), sum("known write", mapped);
  // CHECK-NEXT: buffered write 4
  fseek(stream, 20, SEEK_SET), fwrite(&value, sizeof value, 1, stream), fflush(stream);
  sum("buffered write", mapped);

  int there[2], back[2];
  char byte = 0;
  if (pipe(there) != 0 || pipe(back) != 0)
    return 1;
  if (fork() == 0) {
    if (read(there[0], &byte, 1) == 1)
      rewrite(file, 3);
    _exit(write(back[1], &byte, 1) != 1);
  }
  // CHECK-NEXT: before 4
  // CHECK-NEXT: other process 5
  sum("before", mapped);
  if (write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1)
    sum("other process", mapped);

  // CHECK-NEXT: writable 7
  // CHECK-NEXT: second mapping 5
  // CHECK-NEXT: second mapping 6
  sum("writable", table), mprotect(shared, Bytes, PROT_READ | PROT_WRITE);
  sum("second mapping", mapped), shared[9] = 1, sum("second mapping", mapped);
  // CHECK-NEXT: reprotected 16
  // CHECK-NEXT: remapped 0
  reprotect(mapped), sum("reprotected", mapped), remap(mapped), sum("remapped", mapped);
  // Three arrays, and then only the parts that have changed.
  // MOVED: up {{[3-7]}} down 0
}
#endif
