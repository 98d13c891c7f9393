// Inputs for tests of vectors, and a digest of their results.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <immintrin.h>

enum { N = 96, Results = 64 };
alignas(64) static float floats[N + 4][16];
alignas(64) static double doubles[N + 4][8];
alignas(64) static std::int32_t ints[N + 4][16];
alignas(64) static std::int32_t out[N][Results][16];

/// Keeps the bits of each result.
struct Keeper {
  std::int32_t (*next)[16];
  template <typename... T> void operator()(T... values) { (std::memcpy(next++, &values, sizeof values), ...); }
};

static void report(const char *title) {
  std::printf("%s", title);
  for (int r = 0; r < Results; ++r) {
    unsigned hash = 0;
    for (int i = 0; i < N; ++i)
      for (int word : out[i][r])
        hash = (hash ^ hash >> 15) * 2654435761U + word;
    if (hash)
      std::printf(" %d:%08x", r, hash);
  }
  std::printf("\n");
  std::memset(out, 0, sizeof out);
}

static void fill() {
  unsigned state = 1;
  for (int i = 0; i < N + 4; ++i)
    for (int k = 0; k < 16; ++k) {
      ints[i][k] = state = (state ^ state >> 13) * 1664525 + 1013904223;
      floats[i][k] = ints[i][k] % 3001 / (k % 2 ? 4.0f : 77.0f);
      doubles[i][k / 2] = ints[i][k] % 70001 / (k % 4 == 1 ? 2.0 : 13.0);
    }
}
