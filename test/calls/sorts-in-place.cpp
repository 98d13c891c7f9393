// Each iteration claims one run of bytes. Where those meet, single elements are claimed instead.
// RUN: %check-run --build 'cpu,cpu-verify,opencl -O2' %s
// RUN: %check-run --build 'cpu -O2' %s -stdlib=libc++
#include "Inputs/report.h"

#include <algorithm>
#include <cstdio>
#include <vector>

using Numbers = std::vector<int>;
static unsigned Seed = 1;

static Numbers shuffled(int Count) {
  Numbers All(Count);
  for (int &Value : All)
    Value = (Seed = Seed * 1664525 + 1013904223) >> 22;
  return All;
}

static void quicksort(int *First, int Low, int High, int Step) {
  if (Low >= High)
    return;
  int Split = Low;
  for (int At = Low; At < High; ++At)
    if (First[At * Step] < First[High * Step])
      std::swap(First[At * Step], First[Split++ * Step]);
  std::swap(First[Split * Step], First[High * Step]);
  quicksort(First, Low, Split - 1, Step);
  quicksort(First, Split + 1, High, Step);
}

static void sortLines(const char *Title, int Apart, int Length, int Step) {
  Numbers All = shuffled(70 * 70 + 1);
  [[parallel]] for (int I = 0; I < 70; ++I) // expect: parallel
    quicksort(&All[I * Apart], 0, Length - 1, Step);
  report(Title, All);
}

int main() {
  sortLines("rows", 70, 70, 1);
  sortLines("columns", 1, 70, 70);
  sortLines("rows that overlap", 70, 71, 1);

  Numbers Keys = shuffled(1024), Order = shuffled(9000), Starts = {0, 0, 1, 40, 3000, 3003, 9000};
  auto SortBy = [&](const Numbers &Key) {
    [[parallel]] for (size_t I = 0; I < Starts.size() - 1; ++I) // expect: parallel
      std::sort(&Order[Starts[I]], Order.data() + Starts[I + 1],
                [&](int A, int B) { return Key[A] < Key[B]; });
    report("by key", Order);
  };
  SortBy(Keys);
  // The keys are now the row that the first iteration sorts.
  Starts = {0, 1024, 2000, 3000};
  Order = shuffled(3000);
  [[parallel]] for (size_t I = 0; I < 3; ++I) // expect: sequential
    std::sort(&Order[Starts[I]], Order.data() + Starts[I + 1],
              [&](int A, int B) { return I ? Order[A] < Order[B] : A < B; });
  report("by a sorted key", Order);

  Numbers Ranks(200), Values = shuffled(300);
  [[parallel]] for (int I = 0; I < 200; ++I) { // expect: parallel
    float Window[100];
    std::copy_n(&Values[I], I / 2 + 1, Window);
    std::sort(Window, Window + I / 2 + 1);
    Ranks[I] = int(Window[I / 7]);
  }
  report("windows", Ranks);

  std::vector<Numbers> Lists;
  for (int I = 0; I < 50; ++I)
    Lists.push_back(shuffled(I * 7));
  [[parallel]] for (Numbers &List : Lists) // expect: parallel
    std::nth_element(List.begin(), List.begin() + List.size() / 2, List.end());
  for (const Numbers &List : Lists)
    report("list", List);
}
