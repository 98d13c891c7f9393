// RUN: %cc -O1 -S -emit-llvm -fno-discard-value-names %s -o - | FileCheck %s
void launch(float *a, int n) {
  [[parallel]] for (int i = 0; i < n; ++i)
    a[i] = 0;
}

// A known range is asked for once, and the loop is not copied.
// CHECK-LABEL: define internal {{.*}} @sum.checked(
// CHECK-NOT: parloop_access
// CHECK: call {{.*}} @parloop_host_loop
// CHECK-NOT: {{parloop_access|for.body.unchecked}}
// CHECK: {{^}}}
float sum(const float *a, int n) {
  float total = 0;
  for (int i = 0; i < n; ++i)
    total += a[i];
  return total;
}

// So is all that a narrow subscript can reach, but the host need not take it.
// CHECK-LABEL: define internal {{.*}} @count.checked(
// CHECK: store volatile i64 1024,
// CHECK: for.body.unchecked:
// CHECK-NOT: parloop_
// CHECK: {{^}}}
void count(int *bins, const unsigned *x, int n) {
  for (int i = 0; i < n; ++i)
    ++bins[x[i] >> 24];
}

// An unknown one is checked each time, unless nothing is on the device.
// CHECK-LABEL: define internal {{.*}} @chase.checked(
// CHECK: call {{.*}} @parloop_access
// CHECK: tail call i32 @chase(
// CHECK: {{^}}}
int chase(const int *next, int n) {
  int at = 0;
  for (int i = 0; i < n; ++i)
    at = next[at];
  return at;
}
