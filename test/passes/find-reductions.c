// A sum, an argmin and a last value. The two whose result depends on the order record where they
// changed.
// RUN: %print-after=find-reductions | FileCheck %s
int f(const int *a, int n) {
  int total = 0, low = 99, where = -1, last = 0;
  [[parallel]] for (int i = 0; i < n; ++i) {
    total += a[i];
    if (a[i] < low) low = a[i], where = i;
    if (a[i] == 7) last = i;
  }
  return total + low + where + last;
}
// CHECK: reduction search < %low %where changed_at %low_at
// CHECK-NEXT: reduction add %total
// CHECK-NEXT: reduction last %last changed_at %last_at
// CHECK: %where = %i
// CHECK-NEXT: %low_at = %at
// CHECK: %last = %i
// CHECK-NEXT: %last_at = %at
