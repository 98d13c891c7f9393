// Each iteration gets its own scratch array, with an exit if it reads what it has not written.
// RUN: %print-after=privatize-arrays | FileCheck %s

// One that a loop fills in order needs only the number of bytes so far.
// CHECK: private @scratch size 16
// CHECK-NOT: host @scratch
// CHECK: u64 %filled = 0
// CHECK: %filled = %filled + 4
// CHECK-NEXT: @scratch<i32>[%offset] =
// CHECK: if u64(%offset.2) >= %filled {
// CHECK-NEXT: exit "an iteration reads an element of the scratch array 'scratch'
void filled(int *a, int n) {
  int scratch[4];
  [[parallel]] for (int i = 0; i < n; ++i) {
    for (int k = 0; k < 4; ++k) scratch[k] = i + k;
    a[i] = scratch[i & 3];
  }
}

// One that all iterations use alike is rehearsed by the launch, and tests nothing.
// CHECK: resolved rehearsed
// CHECK: private @work size $work_bytes
// CHECK-NOT: exit
// CHECK: atomic set @work.2
void rehearsed(int *a, int *work, int n, int m) {
  [[parallel]] for (int i = 0; i < n; ++i) {
    for (int k = 0; k < m; ++k) work[k ^ 1] = i + k;
    a[i] = work[0];
  }
}

// Any other has a flag for each element.
// CHECK: @scratch_written<bool>[%offset / 4] = true
// CHECK-NEXT: @scratch<i32>[%offset] =
// CHECK: if !@scratch_written<bool>[%offset.2 / 4] {
// CHECK-NEXT: exit "an iteration reads an element of the scratch array 'scratch'
void flagged(int *a, int n) {
  int scratch[4];
  [[parallel]] for (int i = 0; i < n; ++i) {
    for (int k = 0; k < 4; ++k) scratch[k ^ 1] = i + k;
    a[i] = scratch[i & 3];
  }
}
