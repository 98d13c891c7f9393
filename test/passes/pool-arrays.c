// Arrays without a constant size lie in the pool, and so do the largest others, beyond 16 KiB in all.
// RUN: %cc -fsyntax-only --print-plan %s | FileCheck %s
// RUN: %print-after=pool-arrays | FileCheck %s --check-prefix=IR
void f(int *a, int n) {
  // CHECK: pool-arrays.c:[[@LINE+2]]
  // CHECK-NOT: {{^}}  pool
  [[parallel]] for (int i = 0; i < n; ++i) { int own[4096]; own[a[i]] = i, a[i] = own[i]; }
  // CHECK: pool-arrays.c:[[@LINE+2]]
  // CHECK: {{^}}  pool 16448
  [[parallel]] for (int i = 0; i < n; ++i) { int own[4097]; own[a[i]] = i, a[i] = own[i]; }
  // CHECK: pool-arrays.c:[[@LINE+3]]
  // CHECK: {{^}}  pool %
  // IR: private @own size $own_bytes
  [[parallel]] for (int i = 0; i < n; ++i) { int own[n]; own[a[i]] = i, a[i] = own[i]; }
}
