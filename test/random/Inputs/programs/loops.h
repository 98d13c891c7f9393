// The marked loops of every random whole program. They are shared, since building a kernel takes
// far longer than a case does to run.
#include <pthread.h>
#include <sys/wait.h>
#include <time.h>

enum { Arrays = 4, Longest = 6000, MostRows = 6 };

/// Each array has Count elements. Those of Index are below Count.
struct State {
  unsigned *Data[Arrays];
  int *Index;
  int Count;
};

struct Chunk {
  unsigned Words[24];
};

static unsigned Statics[Arrays][Longest];

static void fill(unsigned *To, int Count, unsigned Salt) {
  [[parallel]] for (int I = 0; I < Count; ++I)
    To[I] = mix(I + Salt);
}

/// Runs sequentially if the two overlap.
static void blend(unsigned *To, const unsigned *From, int Count) {
  [[parallel]] for (int I = 0; I < Count; ++I)
    To[I] = mix(To[I]) + From[I];
}

/// Often stores a value that the element has had before.
static void sprinkle(unsigned *To, const unsigned *From, int Count, unsigned Value) {
  [[parallel]] for (int I = 0; I < Count; ++I)
    if (From[I] % 3 != 0)
      To[I] = Value;
}

static void fillBytes(unsigned char *To, int Count, int Stride, unsigned Salt) {
  [[parallel]] for (int I = 0; I < Count; ++I)
    To[I * Stride] = (unsigned char)mix(I + Salt);
}

static void smooth(unsigned *To, const unsigned *From, int Height, int Width) {
  [[parallel]] for (int Y = 1; Y < Height - 1; ++Y)
    for (int X = 1; X < Width - 1; ++X)
      To[Y * Width + X] = From[Y * Width + X - 1] + 3 * From[(Y - 1) * Width + X] +
                          mix(From[(Y + 1) * Width + X] + From[Y * Width + X + 1]);
}

static void addUp(unsigned *Total, const unsigned *From, int Count) {
  [[parallel]] for (int I = 0; I < Count; ++I)
    *Total += mix(From[I]);
}

static void makeIndex(int *Index, const unsigned *From, int Count, unsigned Limit) {
  [[parallel]] for (int I = 0; I < Count; ++I)
    Index[I] = (int)(From[I] % Limit);
}

static void gather(unsigned *To, const unsigned *From, const int *Index, int Count) {
  [[parallel]] for (int I = 0; I < Count; ++I)
    To[I] += From[Index[I]] + From[Index[Index[I]]];
}

static void tally(unsigned *Bins, const unsigned *From, const int *Index, int Count) {
  [[parallel]] for (int I = 0; I < Count; ++I)
    Bins[Index[I]] += From[I];
}

/// Its bound may be a result that is still on the device.
static void bumpUpTo(unsigned *To, const int *Bound) {
  [[parallel]] for (int I = 0; I < *Bound; ++I)
    To[I] += I;
}

static void bumpRows(unsigned **Rows, int Height, int Width) {
  [[parallel]] for (int Y = 0; Y < Height; ++Y)
    for (int X = 0; X < Width; ++X)
      Rows[Y][X] = mix(Rows[Y][X] + X);
}

static void bumpOrAbandon(unsigned *To, const unsigned *From, int Count, unsigned Rarity) {
  [[parallel]] for (int I = 0; I < Count; ++I) {
    if (From[I] % Rarity == 1)
      abandon();
    To[I] = mix(To[I]) + 1;
  }
}

[[gnu::noinline]] static void tryToBump(unsigned *To, const unsigned *From, int Count,
                                        unsigned Rarity) {
  if (!setjmp(Abandon))
    bumpOrAbandon(To, From, Count, Rarity);
}

[[gnu::noinline]] static struct Chunk byValue(struct Chunk Copy, const unsigned *From) {
  blend(Copy.Words, From, 24);
  return Copy;
}

static int ascending(const void *A, const void *B) {
  unsigned X = *(const unsigned *)A, Y = *(const unsigned *)B;
  return (X > Y) - (X < Y);
}

static void seedArray(unsigned *To, int Count) {
  unsigned Salt = (unsigned)draw(0, 1000);
  for (int I = 0; I < Count; ++I)
    To[I] = mix(I + Salt);
}
