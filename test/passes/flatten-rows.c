// A row's pointer is worked out from its number, and its end from that.
// RUN: %print-after=flatten-rows | FileCheck %s

// CHECK-LABEL: counted subtract_{{[0-9]+}}_flat
// CHECK-NOT: *<ptr>[index(
// CHECK: index(index($a[], (i64($k) * $a_pitch) * 4), i64(%j) * 4)
void subtract(float **a, int k, int n) {
  [[parallel]] for (int i = k + 1; i < n; ++i)
    for (int j = 0; j < n; ++j)
      a[i][j] -= a[k][j];
}

struct Span {
  double *begin, *end;
};

// CHECK-LABEL: counted halve_{{[0-9]+}}_flat
// CHECK: while %walked != $rows_length
void halve(struct Span *rows, int n) {
  [[parallel]] for (int i = 0; i < n; ++i)
    for (double *x = rows[i].begin; x != rows[i].end; ++x)
      *x /= 2;
}

// A table that the loop writes is left alone.
// CHECK-LABEL: counted advance_{{[0-9]+}}_flat
// CHECK-NOT: pitch
void advance(float **a, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) {
    a[i][0] = 1;
    ++a[i];
  }
}
