// Each group reduces through a tree into its record, and the finishing kernel merges the records.
// RUN: %print-after=combine-reductions | FileCheck %s
unsigned f(const unsigned *a, int n) {
  unsigned total = 0;
  [[parallel]] for (int i = 0; i < n; ++i) total += a[i];
  return total;
}
// CHECK-LABEL: kernel main {
// CHECK: u32 %total = 0
// CHECK: while %span > 0 {
// CHECK-NEXT: barrier group_memory
// CHECK: if %lane == 0 {
// CHECK-NEXT: @partials<u32>[i64(group_index()) * 8] = %total
// CHECK-LABEL: kernel wide {
// CHECK: @partials<u32>[i64(group_index()) * 8] = %total
// CHECK-LABEL: kernel finish {
// CHECK: %total = %total + @partials<u32>[i64(%group) * 8]
// CHECK: %total = $total + %total
// CHECK-NEXT: @status<u32>[8] = %total
