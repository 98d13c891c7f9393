// A team of threads shares the sum of a row, with wide loads or without.
// RUN: %print-after=form-teams | FileCheck %s
void f(int *y, const int *a, int n, int m) {
  [[parallel]] for (int i = 0; i < n; ++i) {
    int s = 0;
    for (int k = 0; k < m; ++k) s += a[i * m + k];
    y[i] = s;
  }
}
// CHECK-LABEL: scheduling wide_teams {
// CHECK: @a_part<i32>[0] = @a<i32>{{.*}} lanes 4
// CHECK: i32 %s_of_team = parloop_team_reduce(%s,
// CHECK: if %active ? (%member == 0) : false {
// CHECK-NEXT: @y<i32>{{.*}} = %s
// CHECK-LABEL: scheduling teams {
// CHECK-NOT: lanes
// CHECK: parloop_team_reduce(%s,
