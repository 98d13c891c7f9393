// Accesses get a memory and an offset. A pointer that the loop loads leads to paged memory.
// RUN: %print-after=resolve-bases | FileCheck %s
void f(int *a, int **rows, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) a[i] = rows[i][2];
}
// CHECK: host @a at $a
// CHECK-NEXT: paged @rows[]
// CHECK-NEXT: host @rows at $rows
// CHECK: @a<i32>[i64(%i) * 4] = @rows[]<i32>[i64(index(@rows<ptr>[i64(%i) * 8], 8))]
