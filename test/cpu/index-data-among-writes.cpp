// What the spans have shown is remembered, though the loop writes beside its index data.
// RUN: %cxx -O2 %s -o %t
// RUN: env PARLOOP_DEVICE=cpu PARLOOP_TUNING=off PARLOOP_PROFILE=%t.json %t 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=PROFILE < %t.json
#include <cstdio>
#include <vector>

struct Body {
  int *Target;
  int Own;
};

int main() {
  constexpr int N = 5000;
  std::vector<Body> Bodies(N);
  std::vector<Body *> All(N);
  for (int I = 0; I < N; ++I) {
    All[I] = &Bodies[I * 7 % N];
    All[I]->Target = &All[I]->Own;
  }
  for (int Step = 0; Step < 10; ++Step) {
    if (Step == 9)
      All[N - 1]->Target = &All[0]->Own;
    // CHECK: :[[@LINE+1]]: warning: loop runs sequentially
    [[parallel]] for (int I = 0; I < N; ++I) *All[I]->Target = *All[I]->Target * 2 + 1;
  }
  // CHECK: 2047 511
  std::printf("%d %d\n", All[0]->Own, All[N - 1]->Own);
}
// PROFILE: "inspections": {{[2-5]}}{{[^0-9]}}
