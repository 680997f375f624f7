/* Collectives, operators and datatypes, for up to 8 ranks. */
#include <complex.h>
#include <pthread.h>
#include <stddef.h>

#include "cases.h"

#define WILD ((void *)8)
#define NO_TYPE MPI_DATATYPE_NULL
enum { MOST = 8, GARBAGE = -12345 };

static int ones[MOST] = {1, 1, 1, 1, 1, 1, 1, 1}, backwards[MOST];

static void in_place_calls_ignore_the_send_arguments(void) {
  int all[MOST] = {0};
  all[rank] = rank;
  OK(MPI_Allgather(MPI_IN_PLACE, GARBAGE, NO_TYPE, all, 1, MPI_INT, WORLD));
  for (int r = 0; r < size; r++) CHECK(all[r] == r), backwards[r] = size - 1 - r;
  all[backwards[rank]] = 10 + rank;
  OK(MPI_Allgatherv(MPI_IN_PLACE, GARBAGE, NO_TYPE, all, ones, backwards, MPI_INT, WORLD));
  for (int r = 0; r < size; r++) CHECK(all[backwards[r]] == 10 + r);
  for (int r = 0; r < size; r++) all[r] = 10 * rank + r;
  OK(MPI_Alltoall(MPI_IN_PLACE, GARBAGE, NO_TYPE, all, 1, MPI_INT, WORLD));
  for (int r = 0; r < size; r++) CHECK(all[r] == 10 * r + rank);
  OK(MPI_Alltoallv(MPI_IN_PLACE, WILD, WILD, NO_TYPE, all, ones, backwards, MPI_INT, WORLD));
  for (int r = 0; r < size; r++) CHECK(all[backwards[r]] == 10 * backwards[rank] + r);
}

static void other_ranks_ignore_the_roots_arguments(void) {
  int all[MOST] = {0}, places[MOST] = {0, 1, 2, 3, 4, 5, 6, 7}, own = rank, below = -1;
  if (rank == 0) {
    OK(MPI_Gatherv(MPI_IN_PLACE, GARBAGE, NO_TYPE, all, ones, places, MPI_INT, 0, WORLD));
    OK(MPI_Scatter(all, 1, MPI_INT, MPI_IN_PLACE, GARBAGE, NO_TYPE, 0, WORLD));
  } else {
    OK(MPI_Gatherv(&own, 1, MPI_INT, WILD, WILD, WILD, NO_TYPE, 0, WORLD));
    own = -1;
    OK(MPI_Scatter(WILD, GARBAGE, NO_TYPE, &own, 1, MPI_INT, 0, WORLD));
  }
  OK(MPI_Reduce(&own, rank ? WILD : all, 1, MPI_INT, MPI_MAX, 0, WORLD));
  OK(MPI_Exscan(ones, rank ? &below : WILD, 1, MPI_INT, MPI_SUM, WORLD));
  CHECK(own == rank && (rank ? below == rank : all[0] == size - 1));
}

/* Joining strings of digits does not commute. The struct has a gap, and padding at its end. */
struct digits {
  short length;
  long value;
  char last;
};

static pthread_t main_thread;
static volatile int in_mpi;

static void join(void *left, void *right, int *count, MPI_Datatype *type) {
  CHECK(in_mpi && pthread_equal(pthread_self(), main_thread) && *type != NO_TYPE);
  for (struct digits *a = left, *b = right; b < (struct digits *)right + *count; a++, b++) {
    long shifted = a->value;
    for (int i = 0; i < b->length; i++) shifted *= 10;
    *b = (struct digits){a->length + b->length, shifted + b->value, b->last};
  }
}

static void an_operator_sees_structs_in_rank_order_and_only_inside_calls(void) {
  struct digits mine[MOST], joined;
  MPI_Aint places[] = {0, offsetof(struct digits, value), offsetof(struct digits, last)};
  MPI_Datatype type;
  MPI_Request request;
  MPI_Op op;
  long expected = 0;
  for (int r = 0; r < size; r++) mine[r] = (struct digits){1, rank + 1, 'a' + r}, expected = 10 * expected + r + 1;
  MPI_Type_create_struct(3, ones, places, (MPI_Datatype[]){MPI_SHORT, MPI_LONG, MPI_CHAR}, &type);
  MPI_Type_commit(&type);
  MPI_Op_create(join, 0, &op);
  main_thread = pthread_self(), in_mpi = 1;
  OK(MPI_Ireduce_scatter(mine, &joined, ones, type, op, WORLD, &request));
  in_mpi = 0;
  MPI_Type_free(&type), MPI_Op_free(&op);
  usleep(100000);
  in_mpi = 1;
  OK(MPI_Wait(&request, IGNORE));
  CHECK(joined.value == expected && joined.last == 'a' + rank);
}

static void add(void *left, void *right, int *count, MPI_Datatype *type) {
  for (int i = 0; i < *count; i++) ((int *)right)[i] += ((int *)left)[i];
}

/* The others have gone to sleep in a receive when rank 1 brings their operators work. */
static void an_operator_runs_while_its_rank_waits_for_something_else(void) {
  int sum = 0, last = size - 1;
  MPI_Request request;
  MPI_Op op;
  MPI_Op_create(add, 1, &op);
  if (rank == 1) usleep(200000);
  OK(MPI_Ireduce(ones, &sum, 1, MPI_INT, op, last, WORLD, &request));
  if (rank < last) OK(MPI_Recv(NULL, 0, MPI_INT, last, 0, WORLD, IGNORE));
  CHECK(!MPI_Wait(&request, IGNORE) && (rank < last || sum == size));
  for (int r = 0; rank == last && r < last; r++) OK(MPI_Send(NULL, 0, MPI_INT, r, 0, WORLD));
  MPI_Op_free(&op);
}

static void persistent_collectives_start_in_any_order(void) {
  int sum, most;
  MPI_Request requests[2];
  MPI_Allreduce_init(ones, &sum, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, requests + rank % 2);
  MPI_Allreduce_init(&rank, &most, 1, MPI_INT, MPI_MAX, WORLD, MPI_INFO_NULL, requests + !(rank % 2));
  for (int turn = 0; turn < 3; turn++) {
    sum = most = -1;
    OK(MPI_Startall(2, requests));
    CHECK(!MPI_Waitall(2, requests, MPI_STATUSES_IGNORE) && sum == size && most == size - 1);
  }
  MPI_Request_free(requests), MPI_Request_free(requests + 1);
}

static void a_datatype_of_addresses_goes_with_bottom(void) {
  static double far;
  int near = rank ? 0 : 7;
  MPI_Aint places[2];
  MPI_Datatype type;
  far = rank ? 0 : 2.5;
  MPI_Get_address(&near, places), MPI_Get_address(&far, places + 1);
  MPI_Type_create_struct(2, ones, places, (MPI_Datatype[]){MPI_INT, MPI_DOUBLE}, &type);
  MPI_Type_commit(&type);
  CHECK(!MPI_Bcast(MPI_BOTTOM, 1, type, 0, WORLD) && near == 7 && far == 2.5);
  MPI_Type_free(&type);
}

/* A 7 x 5 array on a 2 x 3 grid, with rows dealt in pairs and columns in blocks. */
static void a_distributed_array_selects_what_each_rank_owns(void) {
  int array[35], packed[35], kinds[] = {MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK};
  for (int i = 0; i < 35; i++) array[i] = i;
  for (int turn = 0; turn < 12; turn++) {
    int owner = turn / 2, fortran = turn % 2, bytes = 0, seen = 0;
    MPI_Datatype type;
    MPI_Aint lb, extent;
    OK(MPI_Type_create_darray(6, owner, 2, (int[]){7, 5}, kinds, (int[]){2, MPI_DISTRIBUTE_DFLT_DARG},
                              (int[]){2, 3}, fortran ? MPI_ORDER_FORTRAN : MPI_ORDER_C, MPI_INT, &type));
    MPI_Type_commit(&type);
    MPI_Type_get_extent(type, &lb, &extent);
    OK(MPI_Pack(array, 1, type, packed, sizeof packed, &bytes, WORLD));
    for (int i = 0; i < 35; i++) {
      int row = fortran ? i % 7 : i / 5, column = fortran ? i / 7 : i % 5;
      if (row / 2 % 2 * 3 + column / 2 == owner) CHECK(packed[seen++] == i);
    }
    CHECK(bytes == seen * (int)sizeof(int) && lb == 0 && extent == sizeof array);
    MPI_Type_free(&type);
  }
}

static void external32_has_the_standards_bytes(void) {
  struct mixed { long integer; float complex pair; long double wide; } in = {-2, 1 - 2 * I, -1.5L}, out;
  const unsigned char expected[28] = {0xff, 0xff, 0xff, 0xfe, 0x3f, 0x80, 0, 0, 0xc0, 0, 0, 0, 0xbf, 0xff, 0x80};
  unsigned char bytes[28];
  MPI_Aint places[] = {0, offsetof(struct mixed, pair), offsetof(struct mixed, wide)}, end = 0, read = 0;
  MPI_Datatype type, parts[] = {MPI_LONG, MPI_C_FLOAT_COMPLEX, MPI_LONG_DOUBLE};
  MPI_Status status = {0};
  int count;
  MPI_Type_create_struct(3, ones, places, parts, &type);
  MPI_Type_commit(&type);
  OK(MPI_Pack_external("external32", &in, 1, type, bytes, sizeof bytes, &end));
  CHECK(end == sizeof expected && !memcmp(bytes, expected, end));
  OK(MPI_Unpack_external("external32", bytes, end, &read, &out, 1, type));
  CHECK(out.integer == in.integer && out.pair == in.pair && out.wide == in.wide);
  /* One struct, and the integer and the complex number of the next. */
  MPI_Status_set_elements(&status, MPI_BYTE, 32 + 16);
  CHECK(!MPI_Get_elements(&status, type, &count) && count == 5);
  CHECK(!MPI_Get_count(&status, type, &count) && count == MPI_UNDEFINED);
  MPI_Type_free(&type);
}

int main(int argc, char **argv) {
  const struct named cases[] = {
      CASE(in_place_calls_ignore_the_send_arguments),
      CASE(other_ranks_ignore_the_roots_arguments),
      CASE(an_operator_sees_structs_in_rank_order_and_only_inside_calls),
      CASE(an_operator_runs_while_its_rank_waits_for_something_else),
      CASE(persistent_collectives_start_in_any_order),
      CASE(a_datatype_of_addresses_goes_with_bottom),
      CASE(a_distributed_array_selects_what_each_rank_owns),
      CASE(external32_has_the_standards_bytes),
      {0},
  };
  return run_cases(cases, MPI_THREAD_SINGLE, argc > 1 ? argv[1] : NULL);
}
