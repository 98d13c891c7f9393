// A request is a value. It may be copied, exchanged or null, and any of the Wait and Test calls may
// complete it.
// RUN: %cc -O2 --require-parallel %s %mpi-flags -o %t
// RUN: env PARLOOP_DEVICE=opencl %mpirun -n 1 %t | FileCheck %s

// In MPICH and its derivatives, handles are ints.
// RUN: %clang -O1 -shared -fPIC %S/Inputs/mpich/mpi.c -o %t.so
// RUN: %cxx -O0 --require-parallel -I%S/Inputs/mpich -x c++ %s -x none %t.so -o %t
// RUN: env PARLOOP_DEVICE=opencl %t | FileCheck %s
#include <mpi.h>
#include <parloop/parloop.h>
#include <stdio.h>

enum { N = 256 };
int grid[N * N], row[N];

/// The device gets the skipped row as well, although it is still being received.
static long sumWithout(int skipped) {
  long sum = 0;
  [[parallel]] for (int i = 0; i < N * N; ++i)
    if (i / N != skipped)
      sum += grid[i];
  return sum;
}

static void send(int value, MPI_Request *request) {
  for (int i = 0; i < N; ++i)
    row[i] = value;
  MPI_Isend(row, N, MPI_INT, 0, 0, MPI_COMM_WORLD, request);
}

static void complete(int how, MPI_Request *all) {
  int flag = 0, index = 0, indices[4];
  for (int k = 0; k < 4; ++k) {
    switch (how) {
    case 0: MPI_Wait(all + k, MPI_STATUS_IGNORE); break;
    case 1: MPI_Waitall(4, all, MPI_STATUSES_IGNORE); break;
    case 2: MPI_Waitany(4, all, &index, MPI_STATUS_IGNORE); break;
    case 3: MPI_Waitsome(4, all, &index, indices, MPI_STATUSES_IGNORE); break;
    case 4: do MPI_Test(all + k, &flag, MPI_STATUS_IGNORE); while (!flag); break;
    case 5: do MPI_Testall(4, all, &flag, MPI_STATUSES_IGNORE); while (!flag); break;
    case 6: do MPI_Testany(4, all, &index, &flag, MPI_STATUS_IGNORE); while (!flag); break;
    case 7: do MPI_Testsome(4, all, &index, indices, MPI_STATUSES_IGNORE); while (!index); break;
    }
  }
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  // This receive is posted before any data is on the device, and is waited for at the address
  // where a later request was made.
  MPI_Request early, late;
  MPI_Irecv(grid + 100 * N, N, MPI_INT, 0, 0, MPI_COMM_WORLD, &early);
  long before = sumWithout(100);
  send(7, &late);
  MPI_Request held = late;
  late = early, early = held;
  MPI_Wait(&late, MPI_STATUS_IGNORE);
  // CHECK: 0 1792
  printf("%ld %ld\n", before, sumWithout(-1));
  MPI_Wait(&early, MPI_STATUS_IGNORE);

  struct parloop_counters start, end;
  sumWithout(-1);
  parloop_read_counters(&start);
  // CHECK-NEXT: 256 512 768 1024 1280 1536 1792 2048
  for (int how = 0; how < 8; ++how) {
    MPI_Request all[4] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Irecv(grid + 100 * N, N, MPI_INT, 0, 0, MPI_COMM_WORLD, &held);
    all[2] = held;
    sumWithout(100);
    send(how + 1, all + 1);
    complete(how, all);
    printf("%ld ", sumWithout(-1));
  }
  parloop_read_counters(&end);
  // CHECK-NEXT: 0 whole grids
  printf("\n%d whole grids\n", (int)((end.bytes_to_device - start.bytes_to_device) / sizeof grid));
  MPI_Finalize();
}
