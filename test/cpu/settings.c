// RUN: %cc -O2 --require-parallel %s -o %t
// DEFINE: %{log} = env PARLOOP_LOG=launches
#include <stdio.h>

static float a[1 << 22];

int main(int count, char **) {
  [[parallel]] for (int i = 0; i < 10 * count; ++i)
    a[i] = i;
  [[parallel]] for (int i = 0; i < 1 << 22; ++i)
    a[i] = a[i] / (i + 1.0F) + 1;
  printf("%g\n", a[1]);
}

// Staying on the host for speed is no bail-out. Only the log and the profile tell of it.
// RUN: %t 2>&1 | FileCheck %s --check-prefix=SILENT --implicit-check-not=settings.c
// SILENT: 1.5
// RUN: %{log} PARLOOP_PROFILE=%t.json %t 2>&1 | FileCheck %s --check-prefix=AUTO
// AUTO: settings.c:8: launch: the original loop, since it is too small to gain from threads
// AUTO: settings.c:10: launch: cpu {{.*}}, since a GPU
// RUN: FileCheck %s --check-prefix=PROFILE < %t.json
// PROFILE: "it is too small to gain from threads": 1
// PROFILE: "cpu": 1

// RUN: %{log} PARLOOP_DEVICE=sequential,cpu/settings.c:8=cpu %t 2>&1 | FileCheck %s --check-prefix=LINE
// LINE: settings.c:8: launch: cpu
// LINE: settings.c:10: launch: sequential
// RUN: env PARLOOP_DEVICE=ings.c=cuda:99 %t 2>&1 | FileCheck %s --check-prefix=UNUSED
// UNUSED: PARLOOP_DEVICE names ings.c, but no loop there was launched
// RUN: env PARLOOP_DEVICE=settings.c:10=cuda:99 not %t 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: cuda:99, which is not there
// MISSING: cpu {{.*}} thread

// RUN: %{log} PARLOOP_DEVICE=cpu PARLOOP_THREADS=5 %t 2>&1 | FileCheck %s --check-prefix=FIVE
// FIVE: settings.c:10: {{.*}} on 5 threads
// RUN: %{log} PARLOOP_DEVICE=cpu %python -c \
// RUN:   'import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); os.execv("%t", ["t"])' \
// RUN:   2>&1 | FileCheck %s --check-prefix=PINNED
// PINNED: settings.c:10: {{.*}} on 1 thread{{$}}
// RUN: env PARLOOP_THREADS=many not %t 2>&1 | FileCheck %s --check-prefix=THREADS
// THREADS: PARLOOP_THREADS is 'many'; it must be a number from 1 to 1024
