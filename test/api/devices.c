// The C interface: choosing a device for a scope, and asking what has happened, thread by thread.
// RUN: %cc -std=c99 -O2 -Wall -Werror --quiet -pthread %s -o %t && %t | FileCheck %s
// RUN: gcc -std=c99 -Wall -Wextra -Werror -Wno-attributes -fsyntax-only -xc %build/include/parloop/parloop.h
#include <parloop/parloop.h>

#include <pthread.h>
#include <stdio.h>

static int a[1000];

static void fill(int n) {
  [[parallel]] for (int i = 0; i < n; ++i) a[i] = i;
}

static void *fill_often(void *unused) {
  printf("new thread: '%s'\n", parloop_last_device());
  for (int k = 0; k < 100; ++k)
    fill(10);
  printf("then: %s\n", parloop_last_device());
  return unused;
}

int main(void) {
  parloop_device_info devices[16];
  size_t count = parloop_list_devices(devices, 16);
  // CHECK: last: cpu, 0
  printf("last: %s, %d\n", devices[count - 1].name, devices[count - 1].is_gpu);

  // CHECK: 'gpu' is not a device; valid values are auto,
  if (parloop_push_device("gpu"))
    puts(parloop_last_error());
  // CHECK: opencl:99 is not there; the devices are:
  if (parloop_push_device("opencl:99"))
    puts(parloop_last_error());

  // CHECK: nested: opencl:0 cpu opencl:0
  parloop_push_device(" OpenCL ");
  printf("nested:%s", parloop_warm_up() ? " failed" : "");
  fill(1000), printf(" %s", parloop_last_device());
  parloop_push_device("cpu");
  fill(1000), printf(" %s", parloop_last_device());
  parloop_pop_device();
  fill(1000), printf(" %s\n", parloop_last_device());

  // CHECK: new thread: ''
  // CHECK: then: sequential
  pthread_t thread;
  pthread_create(&thread, NULL, fill_often, NULL);
  pthread_join(thread, NULL);
  // CHECK: still: opencl:0
  printf("still: %s\n", parloop_last_device());

  // CHECK: refused when compiled: sequential
  [[parallel]] for (int i = 1; i < 1000; ++i) a[i] += a[i - 1];
  printf("refused when compiled: %s\n", parloop_last_device());
  parloop_pop_device();

  parloop_counters before, after;
  parloop_read_counters(&before);
  parloop_release_cached_memory();
  parloop_read_counters(&after);
  // CHECK: runs 2 1 101, held 1 then 0, result 499500
  printf("runs %d %d %d, held %d then %d, result %d\n", (int)after.opencl_runs, (int)after.cpu_runs,
         (int)after.sequential_runs, before.device_bytes >= sizeof a, (int)after.device_bytes, a[999]);
}
