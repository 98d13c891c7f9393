#include "probe.h"

#include <stdint.h>
#include <stdlib.h>

enum { PageSize = 4096, TableSize = 1 << 16, MaxRanges = 256, CalleeStack = 1 << 16 };

struct RangeList {
  uintptr_t Begin[MaxRanges], Size[MaxRanges];
  int Count;
};

/// Iterations are numbered through the whole run, so that nothing needs clearing.
struct History {
  uint32_t LastWriter, FirstReader;
};

static struct {
  uintptr_t Page;
  struct History *Bytes;
} Table[TableSize];
static struct RangeList Shared, Ignored;
static uint32_t Iteration, FirstIteration = 1;
static uintptr_t LoopFrame;
static bool InBody, Dependent;

static void add(struct RangeList *List, const void *Begin, size_t Size) {
  if (List->Count == MaxRanges)
    abort();
  List->Begin[List->Count] = (uintptr_t)Begin;
  List->Size[List->Count++] = Size;
}

static bool contains(const struct RangeList *List, uintptr_t Address) {
  for (int I = 0; I < List->Count; ++I)
    if (Address - List->Begin[I] < List->Size[I])
      return true;
  return false;
}

static struct History *historyOf(uintptr_t Address) {
  uintptr_t Page = Address / PageSize, Slot = Page % TableSize;
  while (Table[Slot].Bytes && Table[Slot].Page != Page)
    Slot = (Slot + 1) % TableSize;
  if (!Table[Slot].Bytes) {
    Table[Slot].Page = Page;
    Table[Slot].Bytes = calloc(PageSize, sizeof(struct History));
  }
  return Table[Slot].Bytes + Address % PageSize;
}

static bool isEarlier(uint32_t Other) { return FirstIteration <= Other && Other < Iteration; }

static void touch(const void *Begin, size_t Size, bool Writes) {
  uintptr_t Address = (uintptr_t)Begin;
  if (!InBody || Dependent || LoopFrame - Address < CalleeStack || contains(&Ignored, Address))
    return;
  bool IsShared = contains(&Shared, Address);
  for (size_t I = 0; I < Size; ++I) {
    struct History *Byte = historyOf(Address + I);
    if (Writes) {
      Dependent |= IsShared && (isEarlier(Byte->LastWriter) || isEarlier(Byte->FirstReader));
      Byte->LastWriter = Iteration;
    } else {
      Dependent |= isEarlier(Byte->LastWriter);
      if (Byte->FirstReader < FirstIteration)
        Byte->FirstReader = Iteration;
    }
  }
}

void probeShared(const void *Begin, size_t Size) { add(&Shared, Begin, Size); }
void probeIgnore(const void *Begin, size_t Size) { add(&Ignored, Begin, Size); }
void probeRead(const void *Begin, size_t Size) { touch(Begin, Size, false); }
void probeWrite(const void *Begin, size_t Size) { touch(Begin, Size, true); }
void probeDependent(void) { Dependent = true; }
void probeLoop(void) { FirstIteration = Iteration + 1; }
void probeLeave(int *) { InBody = false; }

int probeEnter(void) {
  LoopFrame = (uintptr_t)__builtin_frame_address(0);
  InBody = true;
  return ++Iteration;
}

const char *probeVerdict(void) {
  const char *Verdict = Iteration > FirstIteration ? "independent" : "trivial";
  if (Dependent)
    Verdict = "dependent";
  Shared.Count = Ignored.Count = 0;
  InBody = Dependent = false;
  probeLoop();
  return Verdict;
}

#define CALLBACKS(Size)                                                                            \
  void __sanitizer_cov_load##Size(void *Address) { touch(Address, Size, false); }                  \
  void __sanitizer_cov_store##Size(void *Address) { touch(Address, Size, true); }
CALLBACKS(1)
CALLBACKS(2)
CALLBACKS(4)
CALLBACKS(8)
CALLBACKS(16)
