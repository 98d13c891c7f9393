// Running sums, in one pass. A thread adds up ITEMS elements in a row; that number is odd, so the
// threads of a warp use different banks.
#define IS_FLOAT ((T)0.5f != 0)

/// Whether a part of a tile's sum could overflow where no running sum does.
FUNCTION bool isHuge(T X) {
  T Scaled = X * (T)(2 * TILE);
  return Scaled - Scaled != 0 && X - X == 0;
}

// The loads come first, so that they are all under way at once.
#define LOAD_TILE(Type, Convert)                                                                   \
  {                                                                                                \
    GLOBAL const Type *From = (GLOBAL const Type *)(Input + InputOffset) + First + THREAD;         \
    Type Loaded[ITEMS];                                                                            \
    UNROLL for (uint K = 0; K < ITEMS; ++K) Loaded[K] =                                            \
        K * GROUP + THREAD < Size ? From[K * GROUP] : 0;                                           \
    UNROLL for (uint K = 0; K < ITEMS; ++K) Values[K * GROUP + THREAD] = Convert(Loaded[K]);       \
  }
#define EXTEND(X) (((T)((X) ^ (uint)SignBit)) - (T)SignBit)

FUNCTION T replace(LOCAL T *Value, T Sum, uint IsExclusive) {
  T Next = Sum + *Value;
  *Value = IsExclusive ? Sum : Next;
  return Next;
}

/// The input may be of a narrower integer type, whose SignBit is 0 if it has none.
KERNEL(RESIDENT) void scan(GLOBAL const uchar *Input, ulong InputOffset, uint InputSize, ulong SignBit,
                 GLOBAL uchar *Output, ulong OutputOffset, ulong Count, ulong InitialBits,
                 uint IsExclusive, GLOBAL ulong *Words) {
  SHARED T Values[TILE];
  SHARED Exchange Shared;
  SHARED uint HasHuge;
  if (THREAD == 0)
    HasHuge = 0;
  uint Tile = takeTile((GLOBAL uint *)Words, &Shared);
  ulong First = (ulong)Tile * TILE;
  uint Size = sizeOfTile(First, Count);
  if (IS_FLOAT || InputSize == sizeof(T))
    LOAD_TILE(T, (T))
  else if (sizeof(T) > 4 && InputSize == 4)
    LOAD_TILE(uint, EXTEND)
  else if (sizeof(T) > 2 && InputSize == 2)
    LOAD_TILE(ushort, EXTEND)
  else if (sizeof(T) > 1)
    LOAD_TILE(uchar, EXTEND)
  syncGroup();

  LOCAL T *Own = Values + THREAD * ITEMS;
  T Sum = NOTHING, Total;
  bool IsHuge = false;
  UNROLL
  for (uint K = 0; K < ITEMS; ++K) {
    Sum += Own[K];
    IsHuge |= IS_FLOAT && isHuge(Own[K]);
  }
  if (IsHuge)
    atomic_add(&HasHuge, 1);
  Sum = sumBelow(Sum, &Total, &Shared);
  bool InOrder = IS_FLOAT && HasHuge != 0, Tells = THREAD == 0 && Tile + 1 != GROUPS;
  if (Tells && !InOrder)
    publish(Words, Tile, Total, OF_TILE);
  Pun Initial = {InitialBits};
  T Prefix = sumOfEarlierTiles(Words, Tile, Initial.Value, &Shared);
  if (InOrder && THREAD == 0)
    for (uint K = 0; K < TILE; ++K)
      Prefix = replace(Values + K, Prefix, IsExclusive);
  if (Tells)
    publish(Words, Tile, InOrder ? Prefix : Prefix + Total, UP_TO_TILE);
  if (!InOrder) {
    Sum += Prefix;
    UNROLL
    for (uint K = 0; K < ITEMS; ++K)
      Sum = replace(Own + K, Sum, IsExclusive);
  }
  syncGroup();

  GLOBAL T *To = (GLOBAL T *)(Output + OutputOffset) + First + THREAD;
  UNROLL
  for (uint K = 0; K < ITEMS; ++K)
    if (K * GROUP + THREAD < Size)
      To[K * GROUP] = Values[K * GROUP + THREAD];
}
