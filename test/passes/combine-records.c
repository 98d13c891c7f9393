// A routine leaves its partial result in a record, and another merges the records in order.
// RUN: %print-after=combine-records | FileCheck %s
unsigned f(const unsigned *a, int n) {
  unsigned total = 0;
  [[parallel]] for (int i = 0; i < n; ++i) total += a[i];
  return total;
}
// CHECK-LABEL: routine fast {
// CHECK-NEXT: u32 %total = 0
// CHECK: @record<u32>[0] = %total
// CHECK-LABEL: routine combine {
// CHECK: %total = %total + @record<u32>[i64(%chunk) * 8]
// CHECK: %total = $total + %total
// CHECK-NEXT: @status<u32>[8] = %total
