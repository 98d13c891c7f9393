// A thread's elements lie 32 apart in the pool, with those of its neighbours between them.
// RUN: %cc -fsyntax-only --print-kernel %s | FileCheck %s
// CHECK: __kernel void f_[[#]]({{.*}}__global int *restrict own
// CHECK: long own_first =
// CHECK: own[own_first + 32L * (long)a[{{.*}}]] = i
void f(int *a, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) { int own[n]; own[a[i]] = i, a[i] = own[i]; }
}
