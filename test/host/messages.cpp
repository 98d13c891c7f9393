// RUN: %cxx -std=c++20 -O1 --explain %s -o %t 2>&1 | FileCheck %s --check-prefix=BUILD
// RUN: env PARLOOP_DEVICE=opencl %t 2>&1 | FileCheck %s --check-prefix=NAMED
// RUN: env PARLOOP_DEVICE=cpu PARLOOP_LOG=launches %t 2>&1 | FileCheck %s --check-prefix=CPU
// RUN: env PARLOOP_LOG=launches %t 2>&1 | FileCheck %s --check-prefix=AUTO
// RUN: env PARLOOP_VERIFY=1 %t 2>&1 | FileCheck %s --check-prefix=VERIFY
#include <cstdio>

[[gnu::weak]] int hidden(int i) { return i; }
int out[100];

int main(int argc, char **) {
  long double sum = 0;
  // BUILD: :[[@LINE+5]]:{{.*}} remark: loop runs in parallel on the host's cores, but not on a GPU: {{.*}}'long double'
  // BUILD: note: reductions: sum into 'sum'
  // NAMED: :[[@LINE+3]]: warning: loop runs on cpu instead: only the host can run it, since {{.*}}'long double'
  // AUTO: :[[@LINE+2]]: launch: the original loop, since it is too small
  // VERIFY: :[[@LINE+1]]: note: loop is not verified
  [[parallel]] for (int i = 0; i < 100; ++i) sum += out[i];

  // BUILD: :[[@LINE+2]]:{{.*}} warning: loop runs sequentially: it calls 'hidden'
  // BUILD: hint: {{.*}} add {{..}}parloop::independent]] to run them on the host's cores
  [[parallel]] for (int i = 0; i < 100; ++i) out[i] = hidden(i);

  // A launch that gives up still has the cores.
  // CPU: :[[@LINE+2]]: warning: loop runs on cpu instead: 'puts' is called
  // CPU: :[[@LINE+1]]: launch: cpu (the host compiler's code)
  [[parallel, parloop::independent]] for (int i = 0; i < 100; ++i) {
    out[i] = i;
    if (i == 50 * argc)
      std::puts("half");
  }
  return sum != 0;
}
