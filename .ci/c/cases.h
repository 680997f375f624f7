/* What the programs of cases share. Each runs the case that its argument names, or else all. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define CHECK(claim) ((claim) ? (void)0 : failed(__FILE__, __LINE__, #claim))
#define FAILS(class, call) CHECK(class_of(call) == (class))
#define OK(call) CHECK((call) == MPI_SUCCESS)
#define CASE(name) {#name, name}

struct named {
  const char *name;
  void (*run)(void);
};

static int rank, size;

static void failed(const char *file, int line, const char *claim) {
  fprintf(stderr, "rank %d, %s:%d: false: %s\n", rank, file, line, claim);
  MPI_Abort(WORLD, 1);
}

static inline int class_of(int code) {
  MPI_Error_class(code, &code);
  return code;
}

/* Whether the words for an error code contain these. */
static inline int mentions(int code, const char *words) {
  char text[MPI_MAX_ERROR_STRING];
  int length;
  MPI_Error_string(code, text, &length);
  return strstr(text, words) != NULL;
}

/* `cases` ends with a null name. Errors are returned to them. */
static int run_cases(const struct named *cases, int threading, const char *only) {
  int provided, ran = 0;
  MPI_Init_thread(NULL, NULL, threading, &provided);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  for (; cases->name; cases++) {
    if (only && strcmp(only, cases->name)) continue;
    OK(MPI_Barrier(WORLD));
    cases->run();
    ran++;
  }
  CHECK(provided >= threading && ran > 0);
  OK(MPI_Finalize());
  if (rank == 0) printf("%d cases hold\n", ran);
  return 0;
}
