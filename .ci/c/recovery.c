/* Goes on without rank 1 by ULFM's calls, and spawns a replacement. Run it on 4 ranks with --keep-going. */
#include <signal.h>

#include "cases.h"

static int count_failed(MPI_Comm comm) {
  MPI_Group group;
  int count;
  OK(MPIX_Comm_get_failed(comm, &group));
  MPI_Group_size(group, &count);
  MPI_Group_free(&group);
  return count;
}

static MPI_Comm repair(char *program) {
  MPI_Comm survivors, children;
  int flag = ~(1 << rank), acknowledged = 0, code;
  FAILS(MPIX_ERR_PROC_FAILED, MPIX_Comm_agree(WORLD, &flag));
  CHECK(flag == ~0xd);
  while (count_failed(WORLD) < 1) usleep(1000);
  OK(MPIX_Comm_ack_failed(WORLD, size, &acknowledged));
  CHECK(acknowledged == 1);
  OK(MPIX_Comm_agree(WORLD, &flag));

  if (rank == 0) OK(MPIX_Comm_revoke(WORLD));
  FAILS(MPIX_ERR_REVOKED, MPI_Recv(&flag, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, IGNORE));
  FAILS(MPIX_ERR_REVOKED, MPI_Send(&flag, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD));
  FAILS(MPIX_ERR_REVOKED, MPI_Recv(&flag, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, IGNORE));
  OK(MPIX_Comm_shrink(WORLD, &survivors));
  CHECK(count_failed(survivors) == 0);
  FAILS(MPI_ERR_SPAWN,
        MPI_Comm_spawn("./missing", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, survivors, &children, MPI_ERRCODES_IGNORE));
  OK(MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, survivors, &children, &code));
  CHECK(code == MPI_SUCCESS);
  return children;
}

int main(int argc, char **argv) {
  MPI_Comm parent, whole;
  int one = 1, count;
  MPI_Init(&argc, &argv);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  MPI_Comm_get_parent(&parent);
  int is_child = parent != MPI_COMM_NULL;
  if (rank == 1) raise(SIGKILL);
  OK(MPI_Intercomm_merge(is_child ? parent : repair(argv[0]), is_child, &whole));
  OK(MPI_Allreduce(&one, &count, 1, MPI_INT, MPI_SUM, whole));
  printf("%d ranks again\n", count);
  return MPI_Finalize();
}
