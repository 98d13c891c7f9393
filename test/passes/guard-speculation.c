// With an exit, divisions cannot trap and uncounted loops poll for a stop.
// RUN: %print-after=guard-speculation | FileCheck %s
void abort(void);
void f(int *a, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) {
    if (a[i] == 0) abort();
    int x = n / a[i];
    while (x > 1) x >>= 1;
    a[i] = x;
  }
}
// CHECK: quotient_signed(i64($n),
// CHECK-NEXT: while %x > 1 {
// CHECK-NEXT: %steps = %steps + 1
// CHECK-NEXT: if {{.*}}read_stop(@status)
// CHECK-NEXT: exit "an inner loop takes too many steps"
