// Lowering makes every variable memory, inlines calls, and leaves obstacles for later. A loop that
// is refused is also printed as it was then.
// RUN: %print-after=lower | FileCheck %s
int puts(const char *);
static int twice(int v) { return 2 * v; }
void f(int *a, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) {
    if (i > 9) puts("many");
    a[i] = twice(i);
  }
}
// CHECK-LABEL: lower.c:{{[0-9]+}} after lower
// CHECK-NEXT: lowered f_
// CHECK: private @v size 4
// CHECK: obstacle "puts"
// CHECK: *<i32>[@v] =
// CHECK: = 2 * %t
// CHECK-LABEL: after simplify (refused)
// CHECK: obstacle "puts"
