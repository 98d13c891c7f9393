// The library's kernels have no race and no stray access, with one tile and with several.
// RUN: %check-run --build 'oclgrind -O2' %s -I%build/include
#include <parloop/algorithms.hpp>

#include <cstdio>
#include <vector>

int main() {
  for (int N : {300, 17'001}) {
    std::vector<short> Keys(N);
    [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
      Keys[I] = static_cast<short>(I * 40503);
    std::vector<long> Totals(N);
    parloop::sort(Keys);
    parloop::inclusive_scan(Keys, Totals);
    std::size_t Kept = parloop::copy_if(Totals, Totals, [](long Sum) { return Sum % 2; });
    std::printf("%zu %ld %ld\n", Kept, Totals[Kept - 1], Totals.back());
  }
}
