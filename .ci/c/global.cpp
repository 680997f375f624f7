// A global object that owns MPI, in an executable or in a shared library.
#include <mpi.h>

#include <cstdio>

static struct Environment {
  Environment() { MPI_Init(nullptr, nullptr); }

  ~Environment() {
    int is_main = 0;
    MPI_Is_thread_main(&is_main);
    MPI_Barrier(MPI_COMM_WORLD);
    if (MPI_Finalize() == MPI_SUCCESS && is_main) std::puts("finalized");
  }
} environment;
