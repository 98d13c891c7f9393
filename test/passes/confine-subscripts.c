// A subscript from memory stays within the array of the iteration's own record.
// RUN: %print-after=confine-subscripts | FileCheck %s
struct Point { double x[3], *more; };
void f(struct Point *p, const int *axis, int n) {
  [[parallel]] for (int i = 0; i < n; ++i)
    p[i].x[axis[i]] = 1;
}
// CHECK: if %offset > 16 {
// CHECK-NEXT: exit "a subscript of {{.*}} is out of bounds"

// Nothing says how far these may go.
void g(struct Point *p, double *y, const int *axis, int n) {
  [[parallel]] for (int i = 0; i < n; ++i)
    y[3 * i + axis[i]] = p[i].more[axis[i]] = (&p[i].x[0])[1];
}
// CHECK-LABEL: g_
// CHECK-NOT: exit
