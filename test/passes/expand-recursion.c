// Only `n` outlives a call. `scale` is the same in all, and the second call is a jump.
// RUN: %print-after=expand-recursion | FileCheck %s
static int walk(int n, int scale, int sum) {
  if (n == 0)
    return sum;
  int left = walk(n / 2, scale, sum);
  return walk(n / 3, scale, left + scale);
}
void f(int *a, int scale) {
  [[parallel]] for (int i = 0; i < 100; ++i) a[i] = walk(i, scale, 0);
}
// CHECK: private @{{.*}}_stack size 4096
// CHECK-NOT: private @{{.*}}_stack
// CHECK-NOT: call
// CHECK: exit "more than 1024 calls of 'walk' are under way"
// CHECK-NOT: exit
