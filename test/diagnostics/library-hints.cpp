// A running total and a filter are refused with the name of the library's function.
// RUN: %cxx -std=c++20 -fsyntax-only --targets=cpu %s 2>&1 | grep -E 'hint|warning:' | FileCheck %s
// RUN: %cxx -std=c++20 -stdlib=libc++ -fsyntax-only --targets=cpu %s 2>&1 | grep -E 'hint|warning:' | FileCheck %s
#include <algorithm>
#include <vector>

void totals(std::vector<float> &A, std::vector<float> &B, const int *Count, long *Start, int N) {
  float Sum = 0;
  // CHECK: [[@LINE+1]]:{{.*}} hint: {{.*}}parloop::inclusive_scan(terms, totals)
  [[parallel]] for (int I = 0; I < N; ++I) Sum += A[I], B[I] = Sum;
  // CHECK: [[@LINE+1]]:{{.*}} hint: {{.*}}parloop::exclusive_scan(terms, totals, start)
  [[parallel]] for (int I = 0; I < N; ++I) B[I] = Sum, Sum += A[I];
  // CHECK: [[@LINE+1]]:{{.*}} hint: {{.*}}parloop::inclusive_scan(terms, totals)
  [[parallel]] for (int I = 1; I < N; ++I) A[I] += A[I - 1];
  // CHECK: [[@LINE+1]]:{{.*}} hint: {{.*}}parloop::inclusive_scan(terms, totals)
  [[parallel]] for (int I = 0; I < N; ++I) Start[I + 1] = Start[I] + Count[I];
  // CHECK: [[@LINE+1]]:{{.*}} hint: {{.*}}parloop::inclusive_scan(terms, totals, operation, start)
  [[parallel]] for (int I = 0; I < N; ++I) Sum = std::max(Sum, A[I]), B[I] = Sum;
}

void filters(const std::vector<int> &In, std::vector<int> &Out, int *Next, int N) {
  int Kept = 0;
  // CHECK: [[@LINE+1]]:{{.*}} hint: {{.*}}parloop::copy_if
  [[parallel]] for (int I = 0; I < N; ++I) if (In[I] > 0) Out[Kept++] = In[I];
  // CHECK: [[@LINE+1]]:{{.*}} hint: {{.*}}parloop::copy_if
  [[parallel]] for (int X : In) if (X > 0) *Next++ = X;
  // CHECK: [[@LINE+1]]:{{.*}} hint: {{.*}}parloop::copy_if
  [[parallel]] for (int X : In) if (X > 0) Out.push_back(X);
  // CHECK: [[@LINE+1]]:{{.*}} hint: {{.*}}parloop::copy_if
  [[parallel]] for (int I = 0; I < N; ++I) if (In[I] > 0) Out.emplace_back(I);
  // CHECK: [[@LINE+1]]:{{.*}} hint: {{.*}}parloop::copy_if
  [[parallel]] for (int I = 0; I < N; ++I) Out[Kept] = In[I], Kept += In[I] > 0;
}

// CHECK-NOT: parloop::
void neither(float *A, float *B, std::vector<int> &Out, int N) {
  float State = 0;
  [[parallel]] for (int I = 0; I < N; ++I) B[I] = State = State / 2 + A[I];
  [[parallel]] for (int I = 2; I < N; ++I) A[I] += A[I - 2];
  [[parallel]] for (int I = 0; I < N; ++I) A[I] += A[I + 1];
  [[parallel]] for (int I = 0; I < N; ++I) Out.push_back(I);
}
