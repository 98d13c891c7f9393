// Calls together with memory that lives for one iteration.
// RUN: %check-run --build 'cpu,opencl -O2' %s -Wno-deprecated-declarations
// RUN: %check-run --build 'cpu -O2' %s -stdlib=libc++
#include "Inputs/report.h"

#include <algorithm>
#include <cstdio>
#include <functional>
#include <memory>
#include <vector>

constexpr int N = 200;
static long Out[N];

static long split(const std::vector<int> &All) {
  if (All.size() < 2)
    return All.empty() ? 0 : All[0];
  std::vector<int> Even, Odd;
  for (size_t K = 0; K < All.size(); ++K)
    (K % 2 ? Odd : Even).push_back(All[K]);
  return split(Even) * 3 - split(Odd);
}

static void collect(int X, std::vector<int> &Found) {
  if (X == 0)
    return;
  collect(X / 3, Found);
  Found.push_back(X);
  collect(X / 4, Found);
}

struct Counted {
  int &Open;
  explicit Counted(int &Open) : Open(Open) { ++Open; }
  ~Counted() { --Open; }
};
static int deepest(int X, int &Open) {
  Counted Own(Open);
  return X < 2 ? Open : std::max(deepest(X / 2, Open), deepest(X / 5, Open));
}

int main() {
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    Out[I] = split(std::vector<int>(I % 13, I));
  report("split", Out);
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    std::vector<int> Found;
    collect(I + 1, Found);
    Out[I] = Found[Found.size() / 2] + Found.size();
  }
  report("collect", Out);
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    int Open = 0;
    Out[I] = deepest(I, Open);
    Out[I] += 100 * Open;
  }
  report("guard", Out);
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    std::function<long(int)> Steps = [&](int X) -> long { return X < 2 ? I : Steps(X - 1) + 2 * Steps(X - 2); };
    Out[I] = Steps(I % 9);
  }
  report("function", Out);
  long Calls = 0;
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: any
    std::function<void(int)> Count = [&](int X) { X ? Count(X / 2) : void(), Out[I] = ++Calls; };
    Count(I);
  }
  report("counter", Out);
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    int Keys[40];
    for (int K = 0; K < 40; ++K)
      Keys[K] = (I + 7) * K * K % 101;
    std::stable_sort(Keys, Keys + 40, [](int A, int B) { return A % 10 < B % 10; });
    Out[I] = Keys[I % 40];
  }
  report("stable", Out);
}
