// Updates become atomic only where iterations may meet.
// RUN: %print-after=find-updates | FileCheck %s
void f(int *bins, int *low, int *own, const int *key, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) {
    bins[key[i]] += 2;
    if (i < low[key[i]]) low[key[i]] = i;
    own[i] += 3;
  }
}
// CHECK: atomic add @bins<i32>{{.*}}, 2
// CHECK-NEXT: atomic min @low<i32>{{.*}}, %i
// CHECK-NEXT: @own<i32>[i64(%i) * 4] = @own<i32>[i64(%i) * 4] + 3
