// The neighbours of progress-output.cpp: the same calls, on streams that use the loop's array.
// RUN: %check-run --build 'opencl -O2' --build 'opencl -O0' %s
#include "Inputs/common.h"

#include <fstream>
#include <iostream>
#include <locale>

static unsigned a[N];

static void step() {
  [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
    a[i] = mix(a[i] + i);
}

struct Meddler : std::streambuf {
  int overflow(int c) override { return a[5] += a[6], c; }
};

struct Counter : std::num_put<char> {
  iter_type do_put(iter_type out, std::ios_base &io, char fill, long) const override {
    return num_put::do_put(out, io, fill, long(a[9]++));
  }
};

int main() {
  Meddler meddler;
  std::ostream custom(&meddler);
  for (int t = 0; t < 3; ++t)
    step(), custom << t;
  show("own buffer class", a);

  std::cout.tie(&custom);
  for (int t = 0; t < 3; ++t)
    step(), std::cout << "tied\n";
  std::cout.tie(nullptr);
  std::cout.imbue(std::locale(std::locale::classic(), new Counter));
  for (long t = 0; t < 3; ++t)
    step(), std::cout << t << '\n';
  show("own facet", a);

  std::ofstream buffered;
  buffered.rdbuf()->pubsetbuf(reinterpret_cast<char *>(a + 100), 512);
  buffered.open("/dev/null");
  for (int t = 0; t < 3; ++t)
    step(), buffered << "text " << t << std::flush;
  FILE *file = fopen("/dev/null", "w");
  setvbuf(file, reinterpret_cast<char *>(a + 1000), _IOFBF, 512);
  for (int t = 0; t < 3; ++t)
    step(), fprintf(file, "text %d", t), fflush(file);
  show("buffers in the array", a);

  char *text = reinterpret_cast<char *>(a);
  for (int t = 0; t < 3; ++t) {
    [[parallel]] for (int i = 0; i < 200; ++i) // expect: parallel
      text[i] = i == 199 ? 0 : 'a' + (i + t) % 26;
    printf("%*d %s\n", 3, t, text);
    step();
    printf("counted%n\n", reinterpret_cast<int *>(a + 3));
    step();
  }
  show("formats", a);
}
