// Each iteration computes its own counters, and the host computes their final values.
// RUN: %print-after=count-iterations | FileCheck %s
int f(int *a, int n) {
  int k = 5;
  [[parallel]] for (int i = n; i > 0; i -= 2) {
    a[k] = i;
    k += 3;
  }
  return k;
}
// CHECK: argument u64 $count = trips($i > 0 step -2)
// CHECK: cell i32 %k = $k finally i32(u32($k) + (u32($count) * 3))
// CHECK-NEXT: for %i_index in 0..$count parallel 0 {
// CHECK-NEXT: %k = i32(u32($k) + (u32(%i_index) * 3))
// CHECK-NEXT: %i = i32(u32($i) - (u32(%i_index) * 2))
