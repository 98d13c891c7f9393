#include <stddef.h>
#include <stdio.h>

enum { N = 16384, Bytes = N * sizeof(unsigned) };

static inline unsigned mix(unsigned x) {
  x *= 2654435761u;
  return x ^ (x >> 15);
}

static inline void show(const char *what, const unsigned *data) {
  unsigned digest = 0;
  for (int i = 0; i < N; ++i)
    digest = mix(digest + data[i]);
  printf("%s %u\n", what, digest);
}
