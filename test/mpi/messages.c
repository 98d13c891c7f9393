// MPI sees the device's results and the device sees MPI's, whichever call carries them.
// RUN: %clang -O2 -w %s %mpi-flags -o %t.plain && %mpirun -n 2 %t.plain > %t.right
// RUN: %cc -O2 --require-parallel %s %mpi-flags -o %t
// RUN: env PARLOOP_DEVICE=opencl %mpirun -n 2 %t | diff - %t.right
// RUN: env PARLOOP_DEVICE=random %mpirun -n 2 %t | diff - %t.right
#include <mpi.h>
#include <stdio.h>

enum { N = 64 };
int grid[N][N], weight[N];

static void stir(void) {
  [[parallel]] for (int y = 0; y < N; ++y)
    for (int x = 0; x < N; ++x)
      grid[y][x] = (3 * grid[y][x] + x + 2 * y) % 1009;
}

/// It might read any row, so the device gets the one that is still being received as well.
static void weigh(int limit) {
  [[parallel]] for (int x = 0; x < N; ++x) weight[x] += grid[weight[x] % limit & (N - 1)][x];
}

static void add_weighted(void *in, void *out, int *count, MPI_Datatype *type) {
  for (int k = 0; k < *count; ++k)
    ((int *)out)[k] += ((int *)in)[k] + weight[k];
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm all = MPI_COMM_WORLD;
  MPI_Datatype column;
  MPI_Type_vector(N, 1, N, MPI_INT, &column);
  MPI_Type_commit(&column);
  MPI_Op own;
  MPI_Op_create(add_weighted, 1, &own);
  MPI_Request request, copied;
  grid[1][1] = rank;

  stir(), MPI_Sendrecv(grid[1], N, MPI_INT, !rank, 0, grid[0], N, MPI_INT, !rank, 0, all, MPI_STATUS_IGNORE);
  stir(), MPI_Sendrecv_replace(&grid[0][1], 1, column, !rank, 0, !rank, 0, all, MPI_STATUS_IGNORE);
  stir(), MPI_Bcast(grid[2], 2 * N, MPI_INT, 1, all);
  stir(), MPI_Allreduce(MPI_IN_PLACE, grid[1], N, MPI_INT, MPI_SUM, all);
  for (int moves = 0; moves < 2; ++moves) {
    stir(), MPI_Irecv(grid[N - 1], N, MPI_INT, !rank, 0, all, &request);
    weigh(N - 1), MPI_Barrier(all);
    MPI_Send(grid[moves], N, MPI_INT, !rank, 0, all);
    copied = request;
    MPI_Wait(moves ? &copied : &request, MPI_STATUS_IGNORE);
  }
  // The two requests change places.
  stir(), MPI_Irecv(grid[N - 1], N, MPI_INT, !rank, 1, all, &request);
  MPI_Irecv(grid[N - 2], N, MPI_INT, !rank, 2, all, &copied);
  weigh(N - 2), MPI_Barrier(all);
  MPI_Request held = request;
  request = copied, copied = held;
  MPI_Send(grid[6], N, MPI_INT, !rank, 2, all);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  [[parallel]] for (int x = 0; x < N; ++x) weight[x] += grid[N - 2][x];
  MPI_Send(grid[7], N, MPI_INT, !rank, 1, all);
  MPI_Wait(&copied, MPI_STATUS_IGNORE);
  stir(), MPI_Iallreduce(grid[3], grid[N - 1], N, MPI_INT, MPI_MAX, all, &request);
  weigh(N - 1), MPI_Wait(&request, MPI_STATUS_IGNORE);
  stir(), MPI_Bcast(weight, N, MPI_INT, 0, all);
  [[parallel]] for (int x = 0; x < N; ++x) weight[x] = weight[x] % 7 + 1;
  MPI_Allreduce(grid[4], grid[5], N, MPI_INT, own, all);
  stir();

  unsigned digest = 0, both;
  for (int k = 0; k < N * N; ++k)
    digest = 31 * digest + grid[k / N][k % N] + weight[k % N] + rank;
  MPI_Reduce(&digest, &both, 1, MPI_UNSIGNED, MPI_BXOR, 0, all);
  if (rank == 0)
    printf("%u\n", both);
  MPI_Finalize();
}
