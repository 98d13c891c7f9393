// RUN: %cc -O1 -S -emit-llvm -fno-discard-value-names %s -o - | FileCheck %s
void launch(float *a, int n) {
  [[parallel]] for (int i = 0; i < n; ++i)
    a[i] = 0;
}

// A known range is asked for once, and the loop is not copied.
// CHECK-LABEL: define internal {{.*}} @sum.checked(
// CHECK-NOT: parloop_host_access
// CHECK: call {{.*}} @parloop_host_loop
// CHECK-NOT: {{parloop_host_access|for.body.unchecked}}
// CHECK: {{^}}}
float sum(const float *a, int n) {
  float total = 0;
  for (int i = 0; i < n; ++i)
    total += a[i];
  return total;
}

// An unknown one is checked each time, unless nothing is on the device.
// CHECK-LABEL: define internal {{.*}} @chase.checked(
// CHECK: call {{.*}} @parloop_host_access
// CHECK: for.body.unchecked:
// CHECK-NOT: parloop_host
// CHECK: {{^}}}
int chase(const int *next, int n) {
  int at = 0;
  for (int i = 0; i < n; ++i)
    at = next[at];
  return at;
}
