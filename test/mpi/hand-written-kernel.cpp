// A message that arrives in a part of an output that the kernel leaves alone is not overwritten.
// RUN: %cxx -O2 -DOMPI_SKIP_MPICXX %s %mpi-flags -o %t
// RUN: %mpirun -n 1 %t | FileCheck %s
// CHECK: 42 1
#include <parloop/kernel.hpp>

#include <cstdio>
#include <mpi.h>

int main(int Count, char **Arguments) {
  MPI_Init(&Count, &Arguments);
  parloop::kernel Inner("__kernel void inner(__global int *u) { u[1 + get_global_id(0)] += 1; }", "inner");
  std::vector<int> U(65);
  int Halo = 42;
  MPI_Request Request;
  MPI_Irecv(U.data(), 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &Request);
  Inner(64, parloop::inout(U));
  MPI_Send(&Halo, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
  MPI_Wait(&Request, MPI_STATUS_IGNORE);
  std::printf("%d %d\n", U[0], U[1]);
  MPI_Finalize();
}
