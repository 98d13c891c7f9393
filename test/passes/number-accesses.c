// Accesses to program data are numbered, and those to private arrays are not.
// RUN: %print-after=number-accesses | FileCheck %s
void f(int *a, const int *b, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) {
    int own[2] = {b[i], 1};
    a[i] = own[i & 1];
  }
}
// CHECK: numbered f_
// CHECK: @own<i32>[0] = @b<i32>[i64(%i) * 4]#0
// CHECK: @a<i32>[i64(%i) * 4]#1 = @own<i32>[i64(%i & 1) * 4]{{$}}
