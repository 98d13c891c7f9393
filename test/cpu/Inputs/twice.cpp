// Compiled twice, so that two objects hold the routines of one loop.
#include <cstdio>

inline void square(int n, float *a) {
  [[parallel]] for (int i = 0; i < n; ++i)
    a[i] = a[i] * a[i] + 0.5F;
}

#ifdef OTHER
void other(int n, float *a) { square(n, a); }
#else
void other(int n, float *a);

int main() {
  float a[100] = {1, 2, 3};
  square(100, a);
  other(100, a);
  std::printf("%g\n", a[2]);
}
#endif
