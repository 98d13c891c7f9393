// An allocator in another file may use the program's data.
// RUN: %clangxx -O2 -c -DALLOCATOR %s -o %t.o
// RUN: %check-run %s %t.o
#include "Inputs/common.h"

#include <cstdlib>
#include <vector>

extern unsigned counts[N];

#ifdef ALLOCATOR
unsigned counts[N];
bool counting;
void *operator new(size_t size) {
  counts[size % N] += counting;
  return static_cast<char *>(malloc(size + 16)) + 16;
}
void operator delete(void *block) noexcept {
  counts[1] += counting;
  if (block)
    free(static_cast<char *>(block) - 16);
}
#else
extern bool counting;
int main() {
  for (int t = 0; t < 4; ++t) {
    [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
      counts[i] = mix(counts[i] + i);
    counting = true;
    void *block = ::operator new(t + 20);
    ::operator delete(block);
    counting = false;
  }
  show("counts", counts);
}
#endif
