// What the cases of nests/ share.
#include <fenv.h>

#define MIN(A, B) ((A) < (B) ? (A) : (B))
#define MAX(A, B) ((A) > (B) ? (A) : (B))

/// Defines `numbers_TYPE`, which makes a watched array, and a record of three such numbers.
#define DEFINE_NUMBERS(Type)                                                                       \
  typedef struct {                                                                                 \
    Type x, y, z;                                                                                  \
  } Triple_##Type;                                                                                 \
  [[gnu::noinline]] static Type *numbers_##Type(long Count, long Highest, bool FlushWithEnd) {     \
    Type *Numbers = (Type *)allocate(Count * sizeof(Type), FlushWithEnd);                          \
    for (long I = 0; I < Count; ++I)                                                               \
      Numbers[I] = (Type)draw(0, Highest);                                                         \
    return Numbers;                                                                                \
  }
DEFINE_NUMBERS(float)
DEFINE_NUMBERS(double)
DEFINE_NUMBERS(int)
DEFINE_NUMBERS(unsigned)
DEFINE_NUMBERS(long)
DEFINE_NUMBERS(short)
DEFINE_NUMBERS(uint8_t)

/// An empty dimension still has room for the subscript 0.
static long room(long Size) { return Size > 0 ? Size : 1; }

/// Pointers to the rows of \p Block: in order, last first, in runs that have changed places, or in
/// no order. Addresses vary, so they are not watched.
[[gnu::noinline]] static void *rowsOf(void *Block, long Rows, long RowSize) {
  void **Table = (void **)malloc(Rows * sizeof(void *));
  long Way = draw(0, 5), Turn = Way < 2 ? 0 : draw(0, Rows - 1);
  for (long I = 0; I < Rows; ++I)
    Table[I] = (char *)Block + ((Way % 2 ? Rows - 1 - I : I) + Turn) % Rows * RowSize;
  for (long Swaps = Way < 4 ? 0 : Way == 4 ? 1 : Rows; Swaps > 0; --Swaps) {
    long I = draw(0, Rows - 1), J = draw(0, Rows - 1);
    void *Row = Table[I];
    Table[I] = Table[J];
    Table[J] = Row;
  }
  return Table;
}

static int clampTo(int X, int Size) { return X < 0 ? 0 : X >= Size ? Size - 1 : X; }
