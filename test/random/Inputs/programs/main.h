// part: main
// The marked loops that share a file with the cases, and may be inlined into them.
void fill(unsigned *To, int Count, unsigned Salt) {
  [[parallel]] for (int I = 0; I < Count; ++I)
    To[I] = mix(I + Salt);
}

/// Runs sequentially if the two overlap.
void blend(unsigned *To, const unsigned *From, int Count) {
  [[parallel]] for (int I = 0; I < Count; ++I)
    To[I] = mix(To[I]) + From[I];
}

void addUp(unsigned *Total, const unsigned *From, int Count) {
  [[parallel]] for (int I = 0; I < Count; ++I)
    *Total += mix(From[I]);
}
