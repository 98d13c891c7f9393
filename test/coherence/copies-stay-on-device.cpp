// The program's own copies and clears of data that is on the device are made there.
// RUN: %check-run --build 'opencl -O2' --build 'random -O2' %s
// transfer-limit: 800000
#include "Inputs/common.h"

#include <algorithm>
#include <cstring>
#include <vector>

using Numbers = std::vector<unsigned>;

static void advance(const Numbers &old, Numbers &force, Numbers &now) {
  [[parallel]] for (int i = 1; i < N - 1; ++i) { // expect: parallel
    force[i] += mix(old[i - 1] + i) ^ old[i + 1];
    now[i] += force[i];
  }
}

[[gnu::noinline]] static void assign(Numbers &to, const Numbers &from) { to = from; }

int main(int argc, char **) {
  Numbers now(N, 1), old(N), force(N);
  for (int t = 0; t < 30; ++t) {
    assign(old, now);
    std::fill(force.begin(), force.end(), 0);
    advance(old, force, now);
    // Neither end is aligned.
    std::memset(reinterpret_cast<char *>(force.data()) + 5, 0, Bytes - 4 * argc - 7);
    std::memcpy(reinterpret_cast<char *>(old.data()) + 3, now.data() + t, Bytes - 200 * argc - 1);
    advance(old, force, now);
    printf("%u\n", old[t]);
  }
  show("result", now.data());
}
