// Iterations that change their own bits of shared words.
// RUN: %check-run --build 'cpu,opencl -O2' %s -std=c++20
// RUN: %check-run --build 'cpu -O0' %s -std=c++20 -stdlib=libc++
#include <bitset>
#include <cstdio>
#include <vector>

enum { N = 9000 };
static int keys[N];

static void report(const auto &bits) {
  unsigned hash = 0;
  for (int i = 0; i < N; ++i)
    hash = hash * 31 + bits[i];
  std::printf("%u\n", hash);
}

static void fill(std::vector<bool> &mask, int from, int to) {
  long count = 0;
  [[parallel]] for (int i = from; i < to; ++i) { // expect: parallel
    count += mask[i];
    mask[i] = keys[i] % 3 != mask[i];
  }
  [[parallel]] for (int i = to - 3; i >= from; --i) // expect: parallel
    mask[i] = mask[i] && keys[i] > 9;
  std::printf("%ld\n", count);
  report(mask);
}

static void rows(std::vector<bool> &mask, int height, int width) {
  [[parallel]] for (int y = 0; y < height; ++y) // expect: parallel
    for (int x = 0; x < width; ++x)
      mask[y * width + x] = keys[x] > keys[y];
  report(mask);
}

static void neighbours(std::vector<bool> &mask) {
  [[parallel]] for (int i = 1; i < N; ++i) // expect: sequential
    mask[i] = mask[i - 1] != (keys[i] > 50);
  report(mask);
  [[parallel]] for (int i = 0; i < N; ++i) // expect: sequential
    mask[keys[i]] = i % 3;
  report(mask);
}

static void packed(unsigned char *bytes, int shift) {
  [[parallel]] for (int i = 0; i < 800; ++i) // expect: parallel
    bytes[(i + shift) >> 3] ^= (keys[i] & 1) << ((i + shift) & 7);
}

int main() {
  for (int i = 0; i < N; ++i)
    keys[i] = i * 7919L % 101;
  std::vector<bool> mask(N);
  fill(mask, 0, N), fill(mask, 37, 8001), fill(mask, 70, 75), fill(mask, 9, 9);
  rows(mask, 70, 128), rows(mask, 200, 44), rows(mask, 257, 35);
  neighbours(mask);
  [[parallel]] for (int i = 2; i < 95; ++i) // expect: parallel
    for (int j = i * i; j < N; j += i)
      mask[j] = true;
  report(mask);

  static std::bitset<N> set;
  [[parallel]] for (std::size_t i = 0; i < N; ++i) // expect: parallel
    set[i] = keys[i] > 30;
  [[parallel]] for (std::size_t i = 5; i < N; ++i) // expect: parallel
    if (keys[i] % 2)
      set.flip(i);
  report(set);

  static unsigned char bytes[N];
  packed(bytes + 10, 3), packed(bytes + 10, -21);
  report(bytes);
}
