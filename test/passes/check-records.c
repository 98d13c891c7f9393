// A minimum may keep 15 values, itself included.
// RUN: %print-after=check-records | FileCheck %s
#define KEEP(count)                                                                                \
  struct { long at[count]; } best = {};                                                            \
  int low = 99;                                                                                    \
  [[parallel]] for (int i = 0; i < n; ++i) if (a[i] < low) low = a[i], best = (typeof(best)){{i}}; \
  return best.at[0] + low
// CHECK: after check-records{{$}}
long few(int *a, int n) { KEEP(14); }
// CHECK: after check-records (refused)
long many(int *a, int n) { KEEP(15); }
