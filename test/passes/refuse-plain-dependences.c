// A dependence within one array is refused. One between two is left to the launch.
// RUN: %print-after=refuse-plain-dependences | FileCheck %s
void f(int *a, int *b, int n) {
  [[parallel]] for (int i = 1; i < n; ++i) a[i] = a[i - 1];
  [[parallel]] for (int i = 1; i < n; ++i) a[i] = b[i - 1];
}
// CHECK: after refuse-plain-dependences (refused)
// CHECK: = @a<i32>[i64(%i - 1) * 4]
// CHECK: after refuse-plain-dependences{{$}}
// CHECK: = @b<i32>[i64(%i - 1) * 4]
