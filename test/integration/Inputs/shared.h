#pragma once

inline void fill(int *Out, int N, int Value) {
  [[parallel]] for (int I = 0; I < N; ++I) Out[I] = Value + I;
}

template <class T> T total(const T *In, int N) {
  T Sum = 0;
  [[parallel]] for (int I = 0; I < N; ++I) Sum += In[I];
  return Sum;
}

int fromLibrary(int *Data, int N);
