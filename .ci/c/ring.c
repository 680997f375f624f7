/* Passes a sum round all ranks, and says which library did it. It is also valid C++. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
  int rank, size, length, sum = 0;
  static char library[MPI_MAX_LIBRARY_VERSION_STRING];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (rank > 0) MPI_Recv(&sum, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  sum += rank + 1;
  if (rank + 1 < size) MPI_Send(&sum, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
  MPI_Get_library_version(library, &length);
  if (rank + 1 == size) printf("sum %d on %.5s\n", sum, library);
  return MPI_Finalize();
}
