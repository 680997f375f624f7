/* A profiling library, which reports each send. */
#include <mpi.h>
#include <stdio.h>

int MPI_Send(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  printf("profiled a send to %d\n", to);
  return PMPI_Send(data, count, type, to, tag, comm);
}
