// Starts every random program, in C or C++.
#include <assert.h>
#include <math.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __cplusplus
#include <algorithm>
#include <span>
#include <vector>
#endif

enum { PageSize = 4096, MaxBlocks = 256, SecondsPerCase = 120 };

struct Block {
  char *Begin;
  size_t Size;
};
// In a program of several files, this is `extern` in all but the main one.
#ifndef SHARED
#define SHARED static
#endif
SHARED struct Block Watched[MaxBlocks], Mapped[MaxBlocks];
SHARED int WatchedCount, MappedCount;
SHARED uint64_t Checksum, RandomState;
SHARED jmp_buf Escape, Abandon;

static void require(bool Holds) {
  if (!Holds)
    abort();
}

/// Hides a number from the compiler.
static long opaque(long Value) {
  volatile long Hidden = Value;
  return Hidden;
}

static long draw(long Lowest, long Highest) {
  uint64_t Bits = RandomState += 0x9E3779B97F4A7C15, Count = (uint64_t)Highest - Lowest + 1;
  Bits = (Bits ^ Bits >> 30) * 0xBF58476D1CE4E5B9;
  Bits ^= Bits >> 27;
  return (long)(Lowest + (Count ? Bits % Count : Bits));
}

static unsigned mix(unsigned X) {
  X *= 2654435761U;
  return X ^ X >> 15;
}

static void digest(const void *Bytes, size_t Size) {
  for (size_t I = 0; I < Size; ++I)
    Checksum = (Checksum ^ ((const unsigned char *)Bytes)[I]) * 0x100000001B3;
}

/// Adds a value to the checksum without taking the address of a variable.
#define NOTE(Value)                                                                                \
  do {                                                                                             \
    __typeof__(Value) Copy = (Value);                                                              \
    digest(&Copy, sizeof Copy);                                                                    \
  } while (0)

/// Makes some memory part of the result.
static void watch(void *Begin, size_t Size) {
  Watched[WatchedCount].Begin = (char *)Begin;
  Watched[WatchedCount++].Size = Size;
#ifdef PROBE
  probeShared(Begin, Size);
#endif
}

static void digestWatched(void) {
  for (int I = 0; I < WatchedCount; ++I)
    digest(Watched[I].Begin, Watched[I].Size);
}

/// Zeroed and watched memory with a forbidden page against one end, to catch stray copies.
static void *allocate(size_t Size, bool FlushWithEnd) {
  size_t Usable = (Size + PageSize - 1) / PageSize * PageSize, Whole = Usable + 2 * PageSize;
  char *Pages = (char *)mmap(NULL, Whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (Pages == MAP_FAILED || mprotect(Pages + PageSize, Usable, PROT_READ | PROT_WRITE))
    abort();
  Mapped[MappedCount].Begin = Pages;
  Mapped[MappedCount++].Size = Whole;
  char *Begin = Pages + PageSize + (FlushWithEnd ? Usable - Size : 0);
#if __has_feature(address_sanitizer)
  Begin = (char *)calloc(Size, 1);
#endif
  watch(Begin, Size);
  return Begin;
}

/// Ends a case as `exit` would end a program.
[[noreturn]] static void giveUp(void) {
  digestWatched();
  longjmp(Escape, 1);
}

/// Leaves a loop for the `setjmp(Abandon)` around it.
[[noreturn]] static void abandon(void) { longjmp(Abandon, 1); }

/// Prints `SEED CHECKSUM`, unless the command line names another case.
static void runCase(int ArgumentCount, char **Arguments, long Seed, void (*Case)(void)) {
  if (ArgumentCount > 1 && atol(Arguments[1]) != Seed)
    return;
  Checksum = RandomState = Seed;
  alarm(SecondsPerCase);
  if (!setjmp(Escape))
    Case();
  printf("%ld %016lx", Seed, Checksum);
#ifdef PROBE
  printf(" %s", probeVerdict());
#endif
  printf("\n");
  fflush(stdout);
  for (WatchedCount = 0; MappedCount; --MappedCount)
    munmap(Mapped[MappedCount - 1].Begin, Mapped[MappedCount - 1].Size);
}
