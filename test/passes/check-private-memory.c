// The private arrays of a thread may take 16 KiB.
// RUN: %print-after=check-private-memory | FileCheck %s
void f(int *a, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) { int own[4096]; own[a[i]] = i, a[i] = own[i]; }
  [[parallel]] for (int i = 0; i < n; ++i) { int own[4097]; own[a[i]] = i, a[i] = own[i]; }
}
// CHECK: after check-private-memory{{$}}
// CHECK: private @own size 16384
// CHECK: after check-private-memory (refused)
// CHECK: private @own size 16388
