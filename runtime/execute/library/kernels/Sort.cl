// A radix sort from the lowest byte up. One pass counts all digits, and then each digit takes one
// more (Adinets and Merrill, "Onesweep", 2022). A group has a thread for each value of a digit.
#define PASSES ((uint)sizeof(T))
#define TOP_BIT (8 * PASSES - 1)

// A KeyOrder of Task.h.
#define ORDER T Flip, T FlipNegative, T Shift
#define ENCODE(X) ((T)(((X) ^ ((X) >> TOP_BIT ? FlipNegative : Flip)) - Shift))
#define DECODE(X) ((T)((T)((X) + Shift) ^ ((T)((X) + Shift) >> TOP_BIT ? Flip : FlipNegative)))

FUNCTION uint digitOf(T Key, uint Pass) { return (uint)(Key >> 8 * Pass) & 255; }

typedef struct {
  T Keys[TILE];
  /// By warp and digit: how many keys it has, and later where the next one goes.
  uint Places[WARPS][GROUP];
#ifndef HAS_WARPS
  uint Lanes[WARPS][GROUP];
#endif
  Exchange Shared;
} Workspace;

/// A bit for each lane of the warp that has the same digit.
FUNCTION uint lanesWith(uint Digit, LOCAL Workspace *Work) {
  uint Lanes = ~0U;
#ifdef HAS_WARPS
  UNROLL
  for (uint Bit = 1; Bit < 256; Bit *= 2) {
    uint Alike;
    __asm__ volatile("{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0;"
                     "vote.sync.ballot.b32 %0, p, -1; @!p not.b32 %0, %0; }"
                     : "=r"(Alike)
                     : "r"(Digit), "r"(Bit));
    Lanes &= Alike;
  }
#else
  atomic_or(&Work->Lanes[WARP][Digit], 1U << LANE);
  syncWarp();
  Lanes = Work->Lanes[WARP][Digit];
  syncWarp();
  atomic_and(&Work->Lanes[WARP][Digit], 0U);
#endif
  return Lanes;
}

/// Where in a tile a thread's first key lies. Its next ones follow at steps of 32.
FUNCTION uint firstKey(uint Rounds) { return WARP * 32 * Rounds + LANE; }

/// Returns how many keys of the tile have this thread's digit.
FUNCTION uint countDigits(const T *Keys, uint Rounds, uint Pass, LOCAL Workspace *Work) {
  UNROLL
  for (uint W = 0; W < WARPS; ++W) {
    Work->Places[W][THREAD] = 0;
#ifndef HAS_WARPS
    Work->Lanes[W][THREAD] = 0;
#endif
  }
  syncGroup();
  UNROLL
  for (uint K = 0; K < ITEMS; ++K)
    if (K < Rounds)
      atomic_add(&Work->Places[WARP][digitOf(Keys[K], Pass)], 1);
  syncGroup();
  uint Count = 0;
  UNROLL
  for (uint W = 0; W < WARPS; ++W)
    Count += Work->Places[W][THREAD];
  return Count;
}

/// Puts the keys into Work->Keys in the order of their digits, and keeps the order of equal ones.
/// Returns where those with this thread's digit begin. A barrier must follow.
FUNCTION uint arrange(const T *Keys, uint Rounds, uint Pass, uint Count, LOCAL Workspace *Work) {
  uint Total, Start = sumBelow(Count, &Total, &Work->Shared), Next = Start;
  UNROLL
  for (uint W = 0; W < WARPS; ++W) {
    uint Own = Work->Places[W][THREAD];
    Work->Places[W][THREAD] = Next;
    Next += Own;
  }
  syncGroup();
  UNROLL
  for (uint K = 0; K < ITEMS; ++K) {
    if (K >= Rounds)
      continue;
    uint Digit = digitOf(Keys[K], Pass), Lanes = lanesWith(Digit, Work);
    uint Place = Work->Places[WARP][Digit] + popcount(Lanes & ((1U << LANE) - 1));
    syncWarp();
    if (Lanes >> LANE == 1)
      Work->Places[WARP][Digit] = Place + 1;
    Work->Keys[Place] = Keys[K];
    syncWarp();
  }
  return Start;
}

/// For no more than one tile.
KERNEL(1) void sortTile(GLOBAL uchar *Data, ulong Offset, uint Count, ORDER) {
  SHARED Workspace Work;
  GLOBAL T *Elements = (GLOBAL T *)(Data + Offset);
  uint Rounds = (Count + GROUP - 1) / GROUP;
  for (uint I = THREAD; I < Rounds * GROUP; I += GROUP)
    Work.Keys[I] = I < Count ? ENCODE(Elements[I]) : (T)-1;
  syncGroup();
#pragma unroll 1
  for (uint Pass = 0; Pass < PASSES; ++Pass) {
    T Keys[ITEMS];
    UNROLL
    for (uint K = 0; K < ITEMS; ++K)
      Keys[K] = K < Rounds ? Work.Keys[firstKey(Rounds) + 32 * K] : 0;
    arrange(Keys, Rounds, Pass, countDigits(Keys, Rounds, Pass, &Work), &Work);
    syncGroup();
  }
  for (uint I = THREAD; I < Count; I += GROUP)
    Elements[I] = DECODE(Work.Keys[I]);
}

// The words of a longer sort start as 0. They are rows of GROUP: the tickets of the passes, the
// counts of each pass's digits, and then a row for each tile, whose tags rise from pass to pass.

KERNEL(RESIDENT) void countAll(GLOBAL const uchar *Input, ulong Offset, uint Count, ORDER,
                     GLOBAL ulong *Words) {
  SHARED uint Counts[PASSES][GROUP];
  GLOBAL const T *Elements = (GLOBAL const T *)(Input + Offset);
  for (uint Pass = 0; Pass < PASSES; ++Pass)
    Counts[Pass][THREAD] = 0;
  syncGroup();
  for (ulong First = (ulong)GROUP_ID * TILE; First < Count; First += (ulong)GROUPS * TILE) {
    uint Size = sizeOfTile(First, Count);
    T Keys[ITEMS];
    UNROLL
    for (uint K = 0; K < ITEMS; ++K)
      Keys[K] = K * GROUP + THREAD < Size ? Elements[First + THREAD + K * GROUP] : 0;
    UNROLL
    for (uint K = 0; K < ITEMS; ++K)
      if (K * GROUP + THREAD < Size) {
        UNROLL
        for (uint Pass = 0; Pass < PASSES; ++Pass)
          atomic_add(&Counts[Pass][digitOf(ENCODE(Keys[K]), Pass)], 1);
      }
  }
  syncGroup();
  for (uint Pass = 0; Pass < PASSES; ++Pass)
    atomic_add((GLOBAL uint *)(Words + (1 + Pass) * GROUP) + THREAD, Counts[Pass][THREAD]);
}

/// How many keys come before those of this tile that have this thread's digit. Tile is not 0.
FUNCTION uint lookBack(GLOBAL volatile ulong *Column, uint Tile, uint Pass) {
  enum { Batch = 4 };
  for (uint Before = 0;;) {
    ulong Seen[Batch];
    UNROLL
    for (uint K = 0; K < Batch; ++K)
      Seen[K] = K < Tile ? readWord(Column + (ulong)(Tile - 1 - K) * GROUP) : 0;
    UNROLL
    for (uint K = 0; K < Batch; ++K) {
      uint Tag = Seen[K] >> 32;
      if (Tag <= 2 * Pass)
        break;
      Before += (uint)Seen[K];
      if (Tag == 2 * Pass + UP_TO_TILE)
        return Before;
      --Tile;
    }
  }
}

/// The keys stay encoded from the first pass to the last.
KERNEL(RESIDENT) void sortByDigit(GLOBAL const uchar *Input, ulong InputOffset, GLOBAL uchar *Output,
                        ulong OutputOffset, uint Count, uint Pass, ORDER, GLOBAL ulong *Words) {
  SHARED Workspace Work;
  uint Tile = takeTile((GLOBAL uint *)Words + Pass, &Work.Shared);
  uint Size = sizeOfTile((ulong)Tile * TILE, Count);
  GLOBAL const T *From = (GLOBAL const T *)(Input + InputOffset) + Tile * TILE + firstKey(ITEMS);
  // What fills the last tile goes to its end.
  T Keys[ITEMS], Last = Pass == 0 ? DECODE((T)-1) : (T)-1;
  UNROLL
  for (uint K = 0; K < ITEMS; ++K)
    Keys[K] = firstKey(ITEMS) + 32 * K < Size ? From[32 * K] : Last;
  if (Pass == 0) {
    UNROLL
    for (uint K = 0; K < ITEMS; ++K)
      Keys[K] = ENCODE(Keys[K]);
  }

  GLOBAL volatile ulong *Column = Words + (1 + PASSES) * GROUP + THREAD;
  uint Own = countDigits(Keys, ITEMS, Pass, &Work), Before = 0, Total;
  if (Tile != 0) {
    writeWord(Column + (ulong)Tile * GROUP, (ulong)(2 * Pass + OF_TILE) << 32 | Own);
  } else {
    Before = sumBelow(((GLOBAL uint *)(Words + (1 + Pass) * GROUP))[THREAD], &Total, &Work.Shared);
    syncGroup();
  }
  uint Start = arrange(Keys, ITEMS, Pass, Own, &Work);
  if (Tile != 0)
    Before = lookBack(Column, Tile, Pass);
  writeWord(Column + (ulong)Tile * GROUP, (ulong)(2 * Pass + UP_TO_TILE) << 32 | (Before + Own));
  Work.Shared.Values[THREAD] = Before - Start;
  syncGroup();

  GLOBAL T *To = (GLOBAL T *)(Output + OutputOffset);
  UNROLL
  for (uint K = 0, I = THREAD; K < ITEMS; ++K, I += GROUP) {
    T Key = Work.Keys[I];
    if (I < Size)
      To[Work.Shared.Values[digitOf(Key, Pass)] + I] = Pass + 1 == PASSES ? DECODE(Key) : Key;
  }
}
