// Memory that outlives its iteration never comes from a thread's pool.
// RUN: %check-run --build 'cpu,opencl -O2' %s
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

constexpr int N = 100;

struct Box {
  int *Value;
};

int main() {
  static int *Direct[N];
  [[parallel]] for (int I = 0; I < N; ++I) // expect: any
    Direct[I] = new int(I);

  static std::uintptr_t AsNumber[N];
  [[parallel]] for (int I = 0; I < N; ++I) // expect: any
    AsNumber[I] = reinterpret_cast<std::uintptr_t>(new int(2 * I));

  static char AsBytes[N][sizeof(Box)];
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: any
    Box Own = {new int(3 * I)};
    std::memcpy(AsBytes[I], &Own, sizeof Own);
  }

  int *Last = nullptr;
  [[parallel]] for (int I = 0; I < N; ++I) // expect: any
    Last = new int(4 * I);

  std::vector<int> Seen;
  long Sizes = 0;
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: any
    Seen.clear();
    for (int K = 0; K < I % 7; ++K)
      Seen.push_back(K + I);
    Sizes += Seen.size();
  }

  long Sum = *Last + Sizes + Seen.back();
  for (int I = 0; I < N; ++I) {
    Box Own;
    std::memcpy(&Own, AsBytes[I], sizeof Own);
    Sum += *Direct[I] + *reinterpret_cast<int *>(AsNumber[I]) + *Own.Value;
  }
  [[parallel]] for (int I = 0; I < N; ++I) // expect: any
    delete Direct[I];
  std::printf("%ld\n", Sum);
}
