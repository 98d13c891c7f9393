// Only a search whose later iterations are harmless finds its match as a minimum.
// RUN: %print-after=locate-match | FileCheck %s
// CHECK-LABEL: reads_
// CHECK: reduction min %first_match
// CHECK-NOT: exit
int reads(int *a, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) if (a[i] == 7) return i;
  return -1;
}

// CHECK-LABEL: writes_
// CHECK-NOT: first_match
// CHECK: exit "a 'break' ends it"
void writes(int *a, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) if (!a[i]++) break;
}

// CHECK-LABEL: mayNotEnd_
// CHECK-NOT: first_match
// CHECK: exit "a 'return' ends it"
int mayNotEnd(int *a, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) for (int k = a[i]; k != 1; k /= 2) if (k == 7) return i;
  return -1;
}
