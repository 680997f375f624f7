/* Point-to-point cases for two ranks. */
#include <pthread.h>
#include <sys/wait.h>

#include "cases.h"

static void types_match_by_width_and_bytes_match_anything(void) {
  int ints[4] = {1, 2, 3, 4};
  if (rank == 0) {
    for (int tag = 0; tag < 5; tag++) OK(MPI_Send(ints, 4, MPI_INT, 1, tag, WORLD));
    OK(MPI_Sendrecv_replace(ints, 4, MPI_INT, 1, 5, MPI_PROC_NULL, 0, WORLD, IGNORE));
    return;
  }
  OK(MPI_Recv(ints, 4, MPI_UNSIGNED, 0, 0, WORLD, IGNORE));
  OK(MPI_Recv(ints, 16, MPI_BYTE, 0, 1, WORLD, IGNORE));
  OK(MPI_Recv(ints, 16, MPI_PACKED, 0, 2, WORLD, IGNORE));
  FAILS(MPI_ERR_TRUNCATE, MPI_Recv(ints, 3, MPI_INT, 0, 3, WORLD, IGNORE));
  for (int tag = 4; tag < 6; tag++) {
    int code = MPI_Recv(ints, 4, MPI_FLOAT, 0, tag, WORLD, IGNORE);
    if (getenv("RANKWISE_TYPE_CHECKS")) OK(code);
    else CHECK(code == MPI_ERR_TYPE && mentions(code, "4 x i32") && mentions(code, "f32"));
  }
}

static void bad_arguments_are_errors_of_their_class(void) {
  int value = 0;
  MPI_Request request;
  MPI_Datatype freed, type;
  MPI_Type_contiguous(2, MPI_INT, &type);
  freed = type;
  MPI_Type_free(&type);
  FAILS(MPI_ERR_RANK, MPI_Isend(&value, 1, MPI_INT, size, 0, WORLD, &request));
  FAILS(MPI_ERR_TAG, MPI_Irecv(&value, 1, MPI_INT, 0, -7, WORLD, &request));
  FAILS(MPI_ERR_COUNT, MPI_Send(&value, -1, MPI_INT, 0, 0, WORLD));
  FAILS(MPI_ERR_COUNT, MPI_Send_c(&value, 1LL << 62, MPI_INT, 0, 0, WORLD));
  FAILS(MPI_ERR_TYPE, MPI_Send(&value, 1, freed, 0, 0, WORLD));
  FAILS(MPI_ERR_TYPE, MPI_Send(&value, 1, WORLD, 0, 0, WORLD));
  FAILS(MPI_ERR_COMM, MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_NULL));
  FAILS(MPI_ERR_BUFFER, MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD));
  FAILS(MPI_ERR_BUFFER, MPI_Bsend(&value, 1, MPI_INT, 0, 0, WORLD));
  FAILS(MPI_ERR_ROOT, MPI_Bcast(&value, 1, MPI_INT, size, WORLD));
  FAILS(MPI_ERR_OP, MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_FLOAT, MPI_BAND, WORLD));
  FAILS(MPI_ERR_ARG, MPI_Comm_rank(WORLD, NULL));
}

static void an_unknown_port_is_refused(void) {
  MPI_Comm other;
  FAILS(MPI_ERR_PORT, MPI_Comm_connect("port", MPI_INFO_NULL, 0, WORLD, &other));
}

static void waitall_puts_each_error_in_its_status(void) {
  int ints[3][2] = {{0}};
  MPI_Request requests[3];
  MPI_Status statuses[3] = {{.MPI_ERROR = -1}, {.MPI_ERROR = -1}, {.MPI_ERROR = -1}};
  for (int i = 0; i < 3; i++) MPI_Irecv(ints[i], i == 1 ? 1 : 2, MPI_INT, !rank, i, WORLD, requests + i);
  for (int i = 0; i < 3; i++) MPI_Send((int[]){7, 8}, 2, MPI_INT, !rank, i, WORLD);
  FAILS(MPI_ERR_IN_STATUS, MPI_Waitall(3, requests, statuses));
  CHECK(statuses[0].MPI_ERROR == MPI_SUCCESS && statuses[2].MPI_ERROR == MPI_SUCCESS);
  CHECK(statuses[1].MPI_ERROR == MPI_ERR_TRUNCATE && statuses[2].MPI_TAG == 2 && ints[2][1] == 8);
}

static void waitany_finds_each_of_thousands_of_requests(void) {
  enum { MANY = 1500 };
  static int values[MANY];
  static MPI_Request requests[MANY];
  int index;
  for (int i = 0; rank == 0 && i < MANY; i++) MPI_Irecv(values + i, 1, MPI_INT, 1, i, WORLD, requests + i);
  MPI_Barrier(WORLD);
  for (int i = MANY; i--;) {
    if (rank == 1) OK(MPI_Send(&i, 1, MPI_INT, 0, i, WORLD));
    else CHECK(!MPI_Waitany(MANY, requests, &index, IGNORE) && values[index] == index);
  }
  if (rank == 0) CHECK(!MPI_Waitany(MANY, requests, &index, IGNORE) && index == MPI_UNDEFINED);
}

static void a_buffered_send_holds_its_room_until_it_is_received(void) {
  enum { BYTES = 1 << 24 };
  char *data = calloc(BYTES, 1), *room = malloc(BYTES + MPI_BSEND_OVERHEAD), *detached;
  int bytes;
  if (rank == 0) {
    data[BYTES - 1] = 5;
    OK(MPI_Buffer_attach(room, BYTES + MPI_BSEND_OVERHEAD));
    OK(MPI_Bsend(data, BYTES, MPI_CHAR, 1, 0, WORLD));
    data[BYTES - 1] = 6;
    FAILS(MPI_ERR_BUFFER, MPI_Bsend(data, BYTES, MPI_CHAR, 1, 0, WORLD));
  }
  MPI_Barrier(WORLD);
  if (rank == 0) CHECK(!MPI_Buffer_detach(&detached, &bytes) && detached == room);
  else CHECK(!MPI_Recv(data, BYTES, MPI_CHAR, 0, 0, WORLD, IGNORE) && data[BYTES - 1] == 5);
  free(data), free(room);
}

static void a_count_may_pass_two_to_the_31st(void) {
  const MPI_Count count = (1LL << 31) + 8;
  char *data = calloc(count, 1);
  MPI_Status status;
  MPI_Count large;
  int small;
  if (rank == 0) {
    data[count - 1] = 9;
    OK(MPI_Send_c(data, count, MPI_BYTE, 1, 0, WORLD));
  } else {
    OK(MPI_Recv_c(data, count, MPI_BYTE, 0, 0, WORLD, &status));
    MPI_Get_count_c(&status, MPI_BYTE, &large);
    MPI_Get_count(&status, MPI_BYTE, &small);
    CHECK(data[count - 1] == 9 && large == count && small == MPI_UNDEFINED);
  }
  free(data);
}

static void *cancel_soon(void *request) {
  usleep(50000);
  OK(MPI_Cancel(request));
  return NULL;
}

static void another_thread_cancels_a_receive_that_is_waited_for(void) {
  MPI_Request request, copy;
  MPI_Status status;
  pthread_t thread;
  int value, cancelled;
  MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
  copy = request;
  pthread_create(&thread, NULL, cancel_soon, &copy);
  OK(MPI_Wait(&request, &status));
  pthread_join(thread, NULL);
  CHECK(!MPI_Test_cancelled(&status, &cancelled) && cancelled);
}

static void *trade(void *tag) {
  for (int i = 0, got; i < 300; i++) {
    MPI_Request requests[2];
    MPI_Irecv(&got, 1, MPI_INT, !rank, (long)tag, WORLD, requests);
    MPI_Isend(&i, 1, MPI_INT, !rank, (long)tag, WORLD, requests + 1);
    CHECK(!MPI_Waitall(2, requests, MPI_STATUSES_IGNORE) && got == i);
  }
  return NULL;
}

static void threads_make_and_complete_requests_at_once(void) {
  pthread_t threads[4];
  for (long i = 0; i < 4; i++) pthread_create(threads + i, NULL, trade, (void *)i);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
}

/* Frees `comm`, and makes another, whose errors are fatal. It gets the same handle if it can. */
static MPI_Comm replace(MPI_Comm comm) {
  MPI_Comm other, freed = comm;
  OK(MPI_Comm_free(&comm));
  OK(MPI_Comm_dup(MPI_COMM_SELF, &other));
  CHECK(other != freed);
  return other;
}

static void *ssend_on(void *comm) {
  OK(MPI_Ssend(&size, 1, MPI_INT, 1, 0, *(MPI_Comm *)comm));
  return NULL;
}

static void a_communicator_is_freed_while_a_thread_waits_on_it(void) {
  MPI_Comm comm, other = MPI_COMM_NULL;
  pthread_t thread;
  int value = 0;
  OK(MPI_Comm_dup(WORLD, &comm));
  if (rank == 0) pthread_create(&thread, NULL, ssend_on, &comm);
  if (rank == 1) OK(MPI_Probe(0, 0, comm, IGNORE));
  OK(MPI_Barrier(WORLD));
  if (rank == 0) other = replace(comm);
  OK(MPI_Barrier(WORLD));
  if (rank == 0) pthread_join(thread, NULL);
  if (rank == 1) CHECK(!MPI_Recv(&value, 1, MPI_INT, 0, 0, comm, IGNORE) && value == size);
  OK(MPI_Comm_free(rank ? &comm : &other));
}

static void messages_and_persistent_requests_outlive_their_communicator(void) {
  for (int kind = 0; kind < 3; kind++) {
    int two[2] = {0};
    MPI_Comm comm, other;
    MPI_Message message;
    MPI_Request request;
    OK(MPI_Comm_dup(WORLD, &comm));
    if (kind < 2) OK(MPI_Send(two, 2, MPI_INT, !rank, 0, comm));
    if (kind == 0) OK(MPI_Mprobe(!rank, 0, comm, &message, IGNORE));
    if (kind == 1) OK(MPI_Recv_init(two, 1, MPI_INT, !rank, 0, comm, &request));
    if (kind == 2) OK(MPI_Bsend_init(two, 1, MPI_INT, !rank, 0, comm, &request));
    other = replace(comm);
    if (kind == 0) FAILS(MPI_ERR_TRUNCATE, MPI_Mrecv(two, 1, MPI_INT, &message, IGNORE));
    if (kind == 1) FAILS(MPI_ERR_TRUNCATE, (MPI_Start(&request), MPI_Wait(&request, IGNORE)));
    if (kind == 2) FAILS(MPI_ERR_BUFFER, MPI_Start(&request));
    if (kind > 0) OK(MPI_Request_free(&request));
    OK(MPI_Comm_free(&other));
  }
}

static void fork_and_system_are_harmless(void) {
  int value = 0, status;
  MPI_Request request;
  MPI_Irecv(&value, 1, MPI_INT, !rank, 0, WORLD, &request);
  CHECK(WEXITSTATUS(system("exit 3")) == 3);
  pid_t child = fork();
  if (child == 0) exit(4);
  CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 4);
  OK(MPI_Send(&size, 1, MPI_INT, !rank, 0, WORLD));
  CHECK(!MPI_Wait(&request, IGNORE) && value == size);
}

/* Rank 1 goes on to finalize, so this case is the last. */
static void a_receive_from_a_finalized_rank_stays_pending(void) {
  int value, flag, index;
  MPI_Request requests[3];
  MPI_Status status;
  if (rank == 1) return;
  MPI_Irecv(&value, 1, MPI_INT, 1, 0, WORLD, requests);
  FAILS(MPI_ERR_OTHER, MPI_Recv(&value, 1, MPI_INT, 1, 1, WORLD, IGNORE));
  CHECK(!MPI_Iprobe(1, 0, WORLD, &flag, IGNORE) && !flag);
  CHECK(!MPI_Test(requests, &flag, IGNORE) && !flag);
  MPI_Irecv(&value, 1, MPI_INT, 1, 2, WORLD, requests + 1);
  CHECK(!MPI_Testall(2, requests, &flag, MPI_STATUSES_IGNORE) && !flag);
  MPI_Isend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, requests + 2);
  CHECK(!MPI_Waitany(3, requests, &index, IGNORE) && index == 2);
  OK(MPI_Cancel(requests));
  CHECK(!MPI_Wait(requests, &status) && !MPI_Test_cancelled(&status, &flag) && flag);
  CHECK(mentions(MPI_Waitany(3, requests, &index, IGNORE), "rank 1 called finalize") && index == 1);
}

static void a_failed_receive_reports_its_source_and_tag(void) {
  int values[8] = {0}, is_done = 0;
  MPI_Comm reversed;
  MPI_Request request;
  MPI_Status statuses[5] = {0};
  OK(MPI_Comm_split(WORLD, 0, -rank, &reversed));
  for (int tag = 1; rank == 0 && tag <= 5; tag++) OK(MPI_Send(values, 8, MPI_INT, 0, tag, reversed));
  if (rank == 1) {
    FAILS(MPI_ERR_TRUNCATE, MPI_Recv(values, 2, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, statuses));
    OK(MPI_Irecv(values, 8, MPI_FLOAT, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &request));
    FAILS(MPI_ERR_TYPE, MPI_Wait(&request, statuses + 1));
    OK(MPI_Irecv(values, 2, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &request));
    FAILS(MPI_ERR_IN_STATUS, MPI_Waitall(1, &request, statuses + 2));
    OK(MPI_Irecv(values, 2, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &request));
    while (!is_done) MPI_Test(&request, &is_done, statuses + 3);
    FAILS(MPI_ERR_TRUNCATE, MPI_Sendrecv(values, 0, MPI_INT, MPI_PROC_NULL, 0, values, 2, MPI_INT,
                                         MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, statuses + 4));
    for (int i = 0; i < 5; i++) CHECK(statuses[i].MPI_SOURCE == 1 && statuses[i].MPI_TAG == i + 1);
  }
  OK(MPI_Comm_free(&reversed));
}

/* The receiver makes no call meanwhile: it waits for a file. */
static void an_unmatched_send_is_cancelled_by_a_local_wait(void) {
  enum { COUNT = 1 << 22 };
  int *values = calloc(COUNT, sizeof *values), flag;
  MPI_Request requests[2];
  MPI_Status statuses[2];
  if (rank == 0) {
    OK(MPI_Issend(values, 1, MPI_INT, 1, 0, WORLD, requests));
    OK(MPI_Isend(values, COUNT, MPI_INT, 1, 0, WORLD, requests + 1));
    for (int i = 0; i < 2; i++) OK(MPI_Cancel(requests + i));
    OK(MPI_Waitall(2, requests, statuses));
    for (int i = 0; i < 2; i++) CHECK(MPI_Test_cancelled(statuses + i, &flag) == MPI_SUCCESS && flag);
    fclose(fopen("cancelled", "w"));
  } else {
    while (unlink("cancelled")) usleep(1000);
    OK(MPI_Iprobe(0, 0, WORLD, &flag, IGNORE));
    CHECK(!flag);
  }
  free(values);
}

static void add_ints(void *input, void *output, int *count, MPI_Datatype *type) {
  for (int i = 0; i < *count; i++) ((int *)output)[i] += ((int *)input)[i];
}

/* Rank 1 can finish only after rank 0 has run the operator, and says so with a file. */
static void every_polling_call_runs_user_operators(void) {
  enum { COUNT = 20000 };
  int *values = calloc(COUNT, sizeof *values), flag;
  MPI_Op operator;
  MPI_Request reduction, null = MPI_REQUEST_NULL;
  MPI_Op_create(add_ints, 1, &operator);
  if (rank == 1) OK(MPI_Send(&flag, 1, MPI_INT, 0, 1, WORLD));
  for (int form = 0; form < 5; form++) {
    values[COUNT - 1] = rank + 1;
    OK(MPI_Iallreduce(MPI_IN_PLACE, values, COUNT, MPI_INT, operator, WORLD, &reduction));
    while (rank == 0 && unlink("reduced")) {
      if (form < 2) OK(MPI_Iprobe(1, form, WORLD, &flag, IGNORE));
      if (form == 2) OK(MPI_Iprobe(MPI_PROC_NULL, 0, WORLD, &flag, IGNORE));
      if (form == 3) OK(MPI_Test(&null, &flag, IGNORE));
      if (form == 4) OK(MPI_Testall(1, &null, &flag, MPI_STATUSES_IGNORE));
    }
    OK(MPI_Wait(&reduction, IGNORE));
    if (rank == 1) fclose(fopen("reduced", "w"));
    CHECK(values[COUNT - 1] == 3);
    OK(MPI_Barrier(WORLD));
  }
  if (rank == 0) OK(MPI_Recv(&flag, 1, MPI_INT, 1, 1, WORLD, IGNORE));
  MPI_Op_free(&operator);
  free(values);
}

int main(int argc, char **argv) {
  const struct named cases[] = {
      CASE(types_match_by_width_and_bytes_match_anything),
      CASE(bad_arguments_are_errors_of_their_class),
      CASE(an_unknown_port_is_refused),
      CASE(waitall_puts_each_error_in_its_status),
      CASE(waitany_finds_each_of_thousands_of_requests),
      CASE(a_buffered_send_holds_its_room_until_it_is_received),
      CASE(a_count_may_pass_two_to_the_31st),
      CASE(another_thread_cancels_a_receive_that_is_waited_for),
      CASE(threads_make_and_complete_requests_at_once),
      CASE(a_communicator_is_freed_while_a_thread_waits_on_it),
      CASE(messages_and_persistent_requests_outlive_their_communicator),
      CASE(a_failed_receive_reports_its_source_and_tag),
      CASE(an_unmatched_send_is_cancelled_by_a_local_wait),
      CASE(every_polling_call_runs_user_operators),
      CASE(fork_and_system_are_harmless),
      CASE(a_receive_from_a_finalized_rank_stays_pending),
      {0},
  };
  return run_cases(cases, MPI_THREAD_MULTIPLE, argc > 1 ? argv[1] : NULL);
}
