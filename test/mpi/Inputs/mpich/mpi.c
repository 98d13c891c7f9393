// A send delivers at once to the one receive that is open, so every request is then complete.
#include "mpi.h"

#include <string.h>

static void *receiver;
static unsigned handles = 0xac000000;

int MPIR_Dup_fn(void) { return 0; }
int MPI_Init(int *argc, char ***argv) { return 0; }
int MPI_Finalize(void) { return 0; }
int PMPI_Query_thread(int *level) { return *level = 0; }

int PMPI_Type_get_extent(MPI_Datatype type, long *lowest, long *size) {
  *lowest = 0, *size = sizeof(int);
  return type != MPI_INT;
}
int PMPI_Type_get_true_extent(MPI_Datatype type, long *lowest, long *size) {
  return PMPI_Type_get_extent(type, lowest, size);
}

int MPI_Irecv(void *to, int count, MPI_Datatype type, int rank, int tag, MPI_Comm all,
              MPI_Request *request) {
  receiver = to;
  *request = handles++;
  return 0;
}
int MPI_Isend(const void *from, int count, MPI_Datatype type, int rank, int tag, MPI_Comm all,
              MPI_Request *request) {
  memcpy(receiver, from, count * sizeof(int));
  *request = handles++;
  return 0;
}

static int finish(int count, MPI_Request *requests, int *flag) {
  while (count-- > 0)
    requests[count] = MPI_REQUEST_NULL;
  if (flag)
    *flag = 1;
  return 0;
}
int MPI_Wait(MPI_Request *r, MPI_Status *s) { return finish(1, r, 0); }
int MPI_Waitall(int n, MPI_Request *r, MPI_Status *s) { return finish(n, r, 0); }
int MPI_Waitany(int n, MPI_Request *r, int *i, MPI_Status *s) { return finish(n, r, i); }
int MPI_Waitsome(int n, MPI_Request *r, int *m, int *i, MPI_Status *s) { return finish(n, r, m); }
int MPI_Test(MPI_Request *r, int *f, MPI_Status *s) { return finish(1, r, f); }
int MPI_Testall(int n, MPI_Request *r, int *f, MPI_Status *s) { return finish(n, r, f); }
int MPI_Testany(int n, MPI_Request *r, int *i, int *f, MPI_Status *s) { return finish(n, r, f); }
int MPI_Testsome(int n, MPI_Request *r, int *m, int *i, MPI_Status *s) { return finish(n, r, m); }
