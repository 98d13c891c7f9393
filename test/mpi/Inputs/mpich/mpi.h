// A stand-in for MPICH, with its kind of handles. One rank sends ints to itself.
#ifdef __cplusplus
extern "C" {
#endif

typedef int MPI_Request, MPI_Datatype, MPI_Comm;
typedef struct { int fields[5]; } MPI_Status;
#define MPI_REQUEST_NULL 0x2c000000
#define MPI_COMM_WORLD 0x44000000
#define MPI_INT 0x4c000405
#define MPI_STATUS_IGNORE ((MPI_Status *)1)
#define MPI_STATUSES_IGNORE ((MPI_Status *)1)

int MPI_Init(int *, char ***);
int MPI_Finalize(void);
int MPI_Irecv(void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);
int MPI_Isend(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);
int MPI_Wait(MPI_Request *, MPI_Status *);
int MPI_Waitall(int, MPI_Request *, MPI_Status *);
int MPI_Waitany(int, MPI_Request *, int *, MPI_Status *);
int MPI_Waitsome(int, MPI_Request *, int *, int *, MPI_Status *);
int MPI_Test(MPI_Request *, int *, MPI_Status *);
int MPI_Testall(int, MPI_Request *, int *, MPI_Status *);
int MPI_Testany(int, MPI_Request *, int *, int *, MPI_Status *);
int MPI_Testsome(int, MPI_Request *, int *, int *, MPI_Status *);

#ifdef __cplusplus
}
#endif
