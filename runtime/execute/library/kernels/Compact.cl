// Copies the elements that have a bit in a mask, in order. Each is Width of type T. A thread reads
// ITEMS bits, which is a multiple of 32. The last tiles go first, since the loop that made the mask
// has left them in the cache.
#define BATCH (sizeof(T) == 8 ? 8 : 16)

/// Starts to load what this thread stores in the batch at At, of End in all.
FUNCTION void loadBatch(T *Loaded, GLOBAL const T *From, LOCAL const ushort *Sources, uint Width,
                        uint At, uint End) {
  if (Width == 1) {
    UNROLL
    for (uint K = 0, I = At; K < BATCH; ++K, I += GROUP)
      Loaded[K] = I < End ? From[Sources[I]] : 0;
    return;
  }
  UNROLL
  for (uint K = 0, I = At; K < BATCH; ++K, I += GROUP)
    Loaded[K] = I < End ? From[Sources[I / Width] * Width + I % Width] : 0;
}

KERNEL(RESIDENT) void compact(GLOBAL const uchar *Input, ulong InputOffset, GLOBAL const uchar *Mask,
                              ulong MaskOffset, GLOBAL uchar *Output, ulong OutputOffset,
                              ulong Count, uint Width, ulong AllKept, GLOBAL ulong *Words) {
  SHARED ushort Sources[TILE];
  SHARED Exchange Shared;
  uint Tile = takeTile((GLOBAL uint *)Words, &Shared);
  ulong First = (ulong)(GROUPS - 1 - Tile) * TILE;
  uint Size = sizeOfTile(First, Count), Bits[ITEMS / 32] = {0}, Own = 0, Kept;
  GLOBAL const uchar *Bytes = Mask + MaskOffset + (First + THREAD * ITEMS) / 8;
  UNROLL
  for (uint Bit = 0; Bit < ITEMS; Bit += 8)
    Bits[Bit / 32] |= (THREAD * ITEMS + Bit < Size ? (uint)Bytes[Bit / 8] : 0) << Bit % 32;
  UNROLL
  for (uint K = 0; K < ITEMS / 32; ++K)
    Own += popcount(Bits[K]);
  uint Next = sumBelow(Own, &Kept, &Shared);
  bool Tells = THREAD == 0 && Tile + 1 != GROUPS;
  if (Tells)
    publish(Words, Tile, Kept, OF_TILE);
  UNROLL
  for (uint K = 0; K < ITEMS / 32; ++K)
    for (uint Left = Bits[K]; Left != 0; Left &= Left - 1)
      Sources[Next++] = THREAD * ITEMS + 32 * K + popcount(~Left & (Left - 1));
  syncGroup();

  GLOBAL const T *From = (GLOBAL const T *)(Input + InputOffset) + First * Width;
  T Loaded[BATCH];
  loadBatch(Loaded, From, Sources, Width, THREAD, Kept * Width);
  uint After = sumOfEarlierTiles(Words, Tile, 0, &Shared);
  if (Tells)
    publish(Words, Tile, After + Kept, UP_TO_TILE);
  GLOBAL T *To = (GLOBAL T *)(Output + OutputOffset) + (AllKept - After - Kept) * Width;
  for (uint At = THREAD; At < Kept * Width;) {
    UNROLL
    for (uint K = 0; K < BATCH; ++K, At += GROUP)
      if (At < Kept * Width)
        To[At] = Loaded[K];
    loadBatch(Loaded, From, Sources, Width, At, Kept * Width);
  }
}
