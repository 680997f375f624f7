/* The ways in which a rank ends. Runs the case that its argument names, in which each rank prints
 * "finalized" once it has reduced and finalized. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_t main_thread;
static pid_t rank_process;

static void start_mpi(void) {
  int provided;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
  MPI_Barrier(MPI_COMM_WORLD);
}

static void finish_mpi(void) {
  int one = 1, sum = 0, size = 0;
  if (getpid() == rank_process) {
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  }
  if (MPI_Finalize() != MPI_SUCCESS || sum != size) _exit(3);
  if (getpid() == rank_process) puts("finalized");
}

static void *finish_after_main_thread(void *unused) {
  pthread_join(main_thread, NULL);
  /* Long enough for the library to look for threads, and to find this one. */
  usleep(300000);
  finish_mpi();
  return unused;
}

static void *start_in_thread(void *unused) {
  start_mpi();
  return unused;
}

static void abort_job(void) { MPI_Abort(MPI_COMM_WORLD, 7); }

static int finishes_in_destructor;

__attribute__((destructor)) static void run_destructor(void) {
  if (finishes_in_destructor) finish_mpi();
}

#define IS_CASE(name) (strcmp(argv[1], #name) == 0)

int main(int argc, char **argv) {
  pthread_t thread;
  if (argc != 2) return 2;
  main_thread = pthread_self();
  rank_process = getpid();

  if (IS_CASE(handler_registered_before_init)) {
    atexit(finish_mpi);
    start_mpi();
  } else if (IS_CASE(handler_registered_after_init)) {
    start_mpi();
    atexit(finish_mpi);
    exit(0);
  } else if (IS_CASE(destructor_attribute)) {
    finishes_in_destructor = 1;
    start_mpi();
  } else if (IS_CASE(pthread_exit_after_finalize)) {
    start_mpi();
    finish_mpi();
    pthread_exit(NULL);
  } else if (IS_CASE(pthread_exit_runs_handler)) {
    atexit(finish_mpi);
    start_mpi();
    pthread_exit(NULL);
  } else if (IS_CASE(thread_outlives_main)) {
    start_mpi();
    pthread_create(&thread, NULL, finish_after_main_thread, NULL);
    pthread_exit(NULL);
  } else if (IS_CASE(init_thread_ends_first)) {
    atexit(finish_mpi);
    pthread_create(&thread, NULL, start_in_thread, NULL);
    pthread_join(thread, NULL);
    pthread_exit(NULL);
  } else if (IS_CASE(forked_children_run_handler)) {
    atexit(finish_mpi);
    start_mpi();
    for (int ends_thread = 0, status; ends_thread < 2; ends_thread++) {
      if (fork() == 0) ends_thread ? pthread_exit(NULL) : exit(0);
      if (wait(&status) < 0 || status != 0) _exit(4);
    }
    /* The remaining cases print nothing. */
  } else if (IS_CASE(pthread_exit_without_finalize)) {
    start_mpi();
    pthread_exit(NULL);
  } else if (IS_CASE(abort_skips_handler)) {
    atexit(finish_mpi);
    start_mpi();
    abort_job();
  } else if (IS_CASE(abort_in_handler)) {
    atexit(abort_job);
    start_mpi();
  } else if (IS_CASE(error_after_finalize)) {
    atexit(finish_mpi);
    start_mpi();
    MPI_Finalize();
    MPI_Finalize();
  } else {
    return 2;
  }
  return 0;
}
