// Both probes keep the exit. One finds the range of the scatter, and the other visits each address.
// RUN: %print-after=build-probes | FileCheck %s
void abort(void);
void f(int *y, const int *key, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) {
    if (key[i] < 0) abort();
    y[key[i]] = i;
  }
}
// CHECK-LABEL: routine find_ranges {
// CHECK: if %key_value < 0 {
// CHECK-NEXT: return 5
// CHECK: %min = min(%min, %key_value.2)
// CHECK-NEXT: %max = max(%max, %key_value.2)
// CHECK-LABEL: routine inspect {
// CHECK: if %key_value < 0 {
// CHECK-NEXT: return 5
// CHECK: if !visit(2, %i_index, u64(index($y,
// CHECK-NEXT: return 0
// CHECK-NOT: @y<
