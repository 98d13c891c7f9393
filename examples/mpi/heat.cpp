// The 2-D heat equation on a square, with a band of rows for each MPI rank.
//
//   heat [SIZE [STEPS]]
//
// Each band stays on its rank's device. Only the rows that MPI sends and receives cross the bus.
#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

/// Rows 1 to `rows` are this rank's; rows 0 and `rows + 1` are halos, or the cold boundary.
struct Band {
  int first, rows, width;
  std::vector<double> u, next;

  double *row(int number) { return u.data() + static_cast<long>(number) * width; }
};

void heatTheMiddle(Band &band) {
  const int width = band.width;
  [[parallel]] for (int y = 1; y <= band.rows; ++y) {
    for (int x = 0; x < width; ++x) {
      int dx = 2 * x - width, dy = 2 * (band.first + y - 1) - width;
      band.row(y)[x] = 4L * dx * dx + 4L * dy * dy < 1L * width * width ? 100 : 0;
    }
  }
}

void exchangeHalos(Band &band, int above, int below) {
  MPI_Request requests[4];
  MPI_Irecv(band.row(0), band.width, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(band.row(band.rows + 1), band.width, MPI_DOUBLE, below, 0, MPI_COMM_WORLD,
            &requests[1]);
  MPI_Isend(band.row(1), band.width, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(band.row(band.rows), band.width, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[3]);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

/// The left and right edges are insulated.
void advance(Band &band) {
  const long width = band.width;
  const double *u = band.u.data();
  double *next = band.next.data();
  [[parallel]] for (long y = 1; y <= band.rows; ++y) {
    for (long x = 0; x < width; ++x) {
      long at = y * width + x;
      double left = x > 0 ? u[at - 1] : u[at], right = x < width - 1 ? u[at + 1] : u[at];
      next[at] = (4 * u[at] + left + right + u[at - width] + u[at + width]) / 8;
    }
  }
  band.u.swap(band.next);
}

} // namespace

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const long size = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 2048;
  const long steps = argc > 2 ? std::strtol(argv[2], nullptr, 10) : 500;
  if (size < ranks || size > 100000 || steps < 0) {
    if (rank == 0)
      std::fprintf(stderr, "usage: heat [SIZE [STEPS]], with SIZE from %d to 100000\n", ranks);
    MPI_Finalize();
    return 2;
  }

  const int first = size * rank / ranks, rows = size * (rank + 1) / ranks - first;
  const std::vector<double> cold((rows + 2) * size);
  Band band = {first, rows, static_cast<int>(size), cold, cold};
  heatTheMiddle(band);
  for (long step = 0; step < steps; ++step) {
    exchangeHalos(band, rank > 0 ? rank - 1 : MPI_PROC_NULL,
                  rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL);
    advance(band);
  }

  double heat = 0, squares = 0;
  const double *own = band.row(1);
  [[parallel]] for (long at = 0; at < rows * size; ++at) {
    heat += own[at];
    squares += own[at] * own[at];
  }
  double sums[2] = {heat, squares}, totals[2] = {};
  MPI_Reduce(sums, totals, 2, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0)
    std::printf("heat %.9g, sum of squares %.9g\n", totals[0], totals[1]);
  // Freed first, so that the call does not bring them back.
  band = {};
  MPI_Finalize();
}
