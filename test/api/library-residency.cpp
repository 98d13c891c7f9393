// What a marked loop has made is scanned, filtered, sorted and searched where it is.
// RUN: %check-run --build 'opencl,cpu,auto -O2' --build 'opencl -O0' %s -I%build/include
// transfer-limit: 100000
#include <parloop/algorithms.hpp>

#include <cstdio>
#include <vector>

int main() {
  const int N = 100'003;
  std::vector<unsigned> Keys(N), Odd(N);
  std::vector<unsigned long> Totals(N);
  for (unsigned Step = 1; Step < 4; ++Step) {
    [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
      Keys[I] = (I + Step) * 2654435761U >> 12;
    parloop::sort(Keys);
    parloop::inclusive_scan(Keys, Totals);
    parloop::exclusive_scan(Keys, Odd, 0, [](unsigned A, unsigned B) { return A ^ B; });
    std::size_t Kept = parloop::copy_if(Keys, Odd, [](unsigned Key) { return Key % 2; });
    std::size_t First = parloop::find_if(Totals, [](unsigned long Sum) { return Sum >> 60; });
    std::printf("%zu %zu %lu %lu\n", Kept, First, parloop::sum(Odd), parloop::sum(Totals));
  }
}
