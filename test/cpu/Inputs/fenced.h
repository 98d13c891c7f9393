// Arrays that end at a page that may not be touched, so that a stray vector faults.
#define _DEFAULT_SOURCE
#include <stdio.h>
#include <sys/mman.h>

static void *fenced(size_t bytes) {
  size_t whole = (bytes + 4095) / 4096 * 4096;
  char *block = mmap(0, whole + 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(block + 4096, whole, PROT_READ | PROT_WRITE);
  return block + 4096 + whole - bytes;
}

// Small integers keep every sum exact.
#define ARRAY(T, name, count)                                                                      \
  size_t name##_count = (count);                                                                   \
  T *name = fenced(name##_count * sizeof(T));                                                      \
  for (size_t at = 0; at < name##_count; ++at)                                                     \
  name[at] = (T)((int)((at + __LINE__) * 2654435761u >> 8 & 0xFFFF) % 9 - 4)

#define PRINT(name)                                                                                \
  do {                                                                                             \
    unsigned checksum = 0;                                                                         \
    for (size_t at = 0; at < name##_count * sizeof *name; ++at)                                    \
      checksum = checksum * 31 + ((const unsigned char *)name)[at];                                \
    printf("%d: %u\n", __LINE__, checksum);                                                        \
  } while (0)
