// A marked loop in an explicitly instantiated template runs in parallel, like any other.
#include <cstdio>

template <class T> struct Filler {
  void fill(T *out, int n) {
    [[parallel]] for (int i = 0; i < n; ++i) // expect: parallel
      out[i] = i;
  }
};
template struct Filler<short>;

template <class T> void twice(T *out, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) // expect: parallel
    out[i] *= 2;
}
template void twice(short *, int);

int main() {
  short out[100];
  Filler<short>().fill(out, 100);
  twice(out, 100);
  std::printf("%d\n", out[99]);
}
