// part: loops
// Most of the marked loops. All programs share them, since building a kernel takes far longer than
// a case does to run.

/// Often stores a value that the element has had before.
void sprinkle(unsigned *To, const unsigned *From, int Count, unsigned Value) {
  [[parallel]] for (int I = 0; I < Count; ++I)
    if (From[I] % 3 != 0)
      To[I] = Value;
}

void fillBytes(unsigned char *To, int Count, int Stride, unsigned Salt) {
  [[parallel]] for (int I = 0; I < Count; ++I)
    To[I * Stride] = (unsigned char)mix(I + Salt);
}

void smooth(unsigned *To, const unsigned *From, int Height, int Width) {
  [[parallel]] for (int Y = 1; Y < Height - 1; ++Y)
    for (int X = 1; X < Width - 1; ++X)
      To[Y * Width + X] = From[Y * Width + X - 1] + 3 * From[(Y - 1) * Width + X] +
                          mix(From[(Y + 1) * Width + X] + From[Y * Width + X + 1]);
}

void makeIndex(int *Index, const unsigned *From, int Count, unsigned Limit) {
  [[parallel]] for (int I = 0; I < Count; ++I)
    Index[I] = (int)(From[I] % Limit);
}

void gather(unsigned *To, const unsigned *From, const int *Index, int Count) {
  [[parallel]] for (int I = 0; I < Count; ++I)
    To[I] += From[Index[I]] + From[Index[Index[I]]];
}

void tally(unsigned *Bins, const unsigned *From, const int *Index, int Count) {
  [[parallel]] for (int I = 0; I < Count; ++I)
    Bins[Index[I]] += From[I];
}

/// Its bound may be a result that is still on the device.
void bumpUpTo(unsigned *To, const int *Bound) {
  [[parallel]] for (int I = 0; I < *Bound; ++I)
    To[I] += I;
}

void bumpRows(unsigned **Rows, int Height, int Width) {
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

void tryToBump(unsigned *To, const unsigned *From, int Count, unsigned Rarity) {
  if (!setjmp(Abandon))
    bumpOrAbandon(To, From, Count, Rarity);
}

struct Chunk byValue(struct Chunk Copy, const unsigned *From) {
  blend(Copy.Words, From, 24);
  return Copy;
}

void choose(unsigned *To, unsigned *Other, const unsigned *From, int Count) {
  [[parallel]] for (int I = 0; I < Count; ++I) {
    if (From[I] % 3 == 0) {
      To[I] = 1;
      Other[I] = From[I];
    } else if (From[I] % 3 == 1) {
      Other[I] = To[I];
      To[I] = 2;
    } else {
      To[I] = Other[I] + 3;
    }
  }
}

/// Sets one member of each record, and adds to the next two or sets them.
void updateRecords(unsigned *To, int Count) {
  [[parallel]] for (int I = 0; I < Count / 3; ++I) {
    To[3 * I] = I;
    To[3 * I + 1] += I;
    if (To[3 * I + 1] % 2 == 0)
      To[3 * I + 2] = 1;
    else
      To[3 * I + 2] += 2;
  }
}

/// Reads what it has just written.
void clamp(unsigned *To, const unsigned *From, int Count) {
  [[parallel]] for (int I = 0; I < Count; ++I) {
    To[I] = mix(I);
    if (From[I] % 2 == 0)
      To[I] /= 2;
    if (To[I] > From[I])
      To[I] = From[I];
  }
}

/// Adds to each row, of which it clears some first.
void accumulate(unsigned *To, const unsigned *From, int Height, int Width, int Cleared) {
  [[parallel]] for (int Y = 0; Y < Height; ++Y) {
    for (int X = 0; X < Cleared; ++X)
      To[Y * Width + X] = Y;
    for (int K = 0; K < 3; ++K)
      for (int X = 0; X < Width; ++X)
        To[Y * Width + X] += From[K * Width + X];
  }
}

void shiftLetters(char *Text, int Count) {
  [[parallel]] for (int I = 0; I < Count; ++I)
    if (Text[I] >= 'a' && Text[I] <= 'z')
      Text[I] = (char)('a' + (Text[I] - 'a' + 1) % 26);
}

unsigned largest(const unsigned *From, int Count) {
  unsigned Most = 0;
  [[parallel]] for (int I = 0; I < Count; ++I)
    Most = From[I] > Most ? From[I] : Most;
  return Most;
}

/// Neighbours that may be fused, unless the arrays overlap.
void chain(unsigned *A, unsigned *B, unsigned *C, int Count, unsigned Salt) {
  [[parallel]] for (int I = 0; I < Count; ++I)
    A[I] = mix(A[I] + Salt);
  [[parallel]] for (int I = 0; I < Count; ++I)
    B[I] += A[I];
  [[parallel]] for (int I = 0; I < Count; ++I)
    C[I] = B[I] ^ 5;
}

/// Each sum feeds the next loop, and the host looks at one in every \p Period.
unsigned iterate(unsigned *X, unsigned *Y, int Count, int Steps, int Period) {
  unsigned Sum = 0;
  for (int Step = 1; Step <= Steps; ++Step) {
    unsigned Old = Sum;
    Sum = 0;
    [[parallel]] for (int I = 0; I < Count; ++I)
      Sum += X[I] * Y[I];
    unsigned Ratio = Sum / (Old % 7 + 1);
    [[parallel]] for (int I = 0; I < Count; ++I)
      X[I] = mix(X[I] + Ratio) + Y[I];
    if (Step % Period == 0 && Sum % 5 == 0)
      break;
  }
  return Sum;
}

void mixElsewhere(unsigned *To, const unsigned *From, int Count, unsigned Salt) {
#ifdef __cplusplus
  Mixer Stir = {Salt};
#else
#define Stir(Value) lookUp((Value) ^ Salt)
#endif
  [[parallel]] for (int I = 0; I < Count; ++I)
    To[I] += Stir(From[I]);
}

/// Only its callee shows that the iterations depend on each other, unless \p Distance is 0.
void storeElsewhere(unsigned *To, int Count, int Distance) {
  [[parallel]] for (int I = Distance; I < Count; ++I)
    store(To, I, To[I - Distance] + I);
}
