export module counting;

export void iota(int *Out, int N) {
  [[parallel]] for (int I = 0; I < N; ++I) Out[I] = I;
}

export inline void twice(int *Out, int N) {
  [[parallel]] for (int I = 0; I < N; ++I) Out[I] *= 2;
}

export template <class T> void increment(T *Out, int N) {
  [[parallel]] for (int I = 0; I < N; ++I) Out[I] += 1;
}
