// Objects become variables, scalars that the loop reads become arguments, and those that it writes
// cells.
// RUN: %print-after=simplify | FileCheck %s
struct pair { int first, second; };
void f(int *a, const struct pair *shape, int *total) {
  [[parallel]] for (int i = 0; i < shape->second; ++i) {
    struct pair own = {a[i], 3};
    *total += own.first * own.second;
  }
}
// CHECK: simplified f_
// CHECK-NOT: private
// CHECK: argument i32 $shape.second = *<i32>[field($shape, 4 second)]
// CHECK: cell i32 %total = $total
// CHECK-NEXT: while %i < $shape.second {
// CHECK-NEXT: %total = %total + (*<i32>[index($a, i64(%i) * 4)] * 3)
