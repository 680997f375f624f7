/* The cases of src/wide that MPI can express, in portable C, timed as src/timing.rs does.
 *
 *   mpicc -O2 -pthread wide.c -o wide && mpiexec -n 2 ./wide joined:8 closure:1048576
 *
 * Rank 0 prints "CASE:SIZE NANOSECONDS" for each argument. A wrong result ends the job with
 * status 3. Only a job with a `threads` case asks for MPI_THREAD_MULTIPLE, which slows some
 * libraries, so give that case a job of its own. */
#include <mpi.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define WORLD MPI_COMM_WORLD
enum { JOINED = 1000, WINDOW = 64, THREADS = 4, TRIPS = 500, BURST = 16, BATCHES = 5 };

struct particle { double position[3]; uint32_t id; uint8_t kind; };

static int rank, ranks, partner;
static long size;  /* the case's SIZE */
static int count;  /* elements in one message */
static int salt;   /* changes before the check, so that a stale message fails it */
static void *input, *output;
static int *numbers; /* anysource's sources, or alltoallv's counts and displacements */
static MPI_Request requests[JOINED];
static MPI_Datatype particle_type;
static MPI_Op addition;
static MPI_Comm made = MPI_COMM_NULL;

static void stop(int status, const char *what, const char *why) {
  fprintf(stderr, "%s: %s\n", what, why);
  MPI_Abort(WORLD, status);
}

static void *zeros(long elements, size_t each) {
  void *memory = calloc(elements + 1, each);
  if (!memory) stop(2, "wide", "out of memory");
  return memory;
}

static void allocate(long elements, size_t each) {
  count = elements, input = zeros(elements, each), output = zeros(elements, each);
}

static long value(int owner, long at) { return owner + 1 + salt + at % 251; }

static void fill(double *data, long n, long first) {
  for (long i = 0; i < n; i++) data[i] = value(rank, first + i);
}

static void expect(long at, double found, double wanted) {
  if (found == wanted) return;
  fprintf(stderr, "rank %d: element %ld is %g, not %g\n", rank, at, found, wanted);
  MPI_Abort(WORLD, 3);
}

static void expect_from(const double *data, long n, int owner, long first) {
  for (long i = 0; i < n; i++) expect(i, data[i], value(owner, first + i));
}

/* Message `i` of a buffer of doubles. */
static double *message(void *buffer, long i) { return (double *)buffer + i * count; }
static void fill_one(void) { fill(input, count, 0); }

/* Round trips. Every `open_` function gives the operations that one run counts as. */

static void round_trip(void *from, void *into, MPI_Datatype type, int tag) {
  if (rank < partner) MPI_Send(from, count, type, partner, tag, WORLD);
  MPI_Recv(into, count, type, partner, tag, WORLD, MPI_STATUS_IGNORE);
  if (rank > partner) MPI_Send(from, count, type, partner, tag, WORLD);
}

static long open_structs(void) {
  allocate((size + sizeof(struct particle) - 1) / sizeof(struct particle), sizeof(struct particle));
  return 2;
}

static void fill_structs(void) {
  for (long i = 0; i < count; i++) {
    long n = value(rank, i);
    ((struct particle *)input)[i] = (struct particle){{n, 2 * n, 3 * n}, n, n};
  }
}

static void structs(void) { round_trip(input, output, particle_type, 0); }

static void check_structs(void) {
  for (long i = 0; i < count; i++) {
    const struct particle *p = (struct particle *)output + i;
    long n = value(partner, i);
    for (int axis = 0; axis < 3; axis++) expect(i, p->position[axis], (axis + 1) * n);
    expect(i, p->id, n), expect(i, p->kind, n % 256);
  }
}

static long open_threads(void) {
  allocate(THREADS * (size / 8), 8);
  count /= THREADS;
  return 2 * TRIPS * THREADS;
}

static void fill_threads(void) { for (int t = 0; t < THREADS; t++) fill(message(input, t), count, t); }
static void check_threads(void) { for (int t = 0; t < THREADS; t++) expect_from(message(output, t), count, partner, t); }

static void *trips(void *argument) {
  int t = (intptr_t)argument;
  for (int i = 0; i < TRIPS; i++) round_trip(message(input, t), message(output, t), MPI_DOUBLE, t);
  return NULL;
}

static void threads(void) {
  pthread_t ids[THREADS];
  for (intptr_t t = 0; t < THREADS; t++)
    if (pthread_create(ids + t, NULL, trips, (void *)t)) stop(2, "threads", "cannot start a thread");
  for (int t = 0; t < THREADS; t++) pthread_join(ids[t], NULL);
}

/* Streams from the even rank of a pair to the odd one. Each rank has one buffer. */

static int messages;

static long open_stream(int n) {
  count = size / 8, input = zeros((long)n * count, 8);
  return messages = n;
}

static long open_joined(void) { return open_stream(JOINED); }
static long open_requests(void) { return open_stream(WINDOW); }
static long open_huge(void) { return open_stream(1); }
static void fill_stream(void) { for (int i = 0; rank < partner && i < messages; i++) fill(message(input, i), count, i); }
static void check_stream(void) { for (int i = 0; rank > partner && i < messages; i++) expect_from(message(input, i), count, partner, i); }

static void acknowledge(void) {
  if (rank > partner) MPI_Send(NULL, 0, MPI_BYTE, partner, 0, WORLD);
  else MPI_Recv(NULL, 0, MPI_BYTE, partner, 0, WORLD, MPI_STATUS_IGNORE);
}

static void stream(int tag_step) {
  for (int i = 0, tag = 1; i < messages; i++, tag += tag_step)
    if (rank < partner) MPI_Isend(message(input, i), count, MPI_DOUBLE, partner, tag, WORLD, requests + i);
    else MPI_Irecv(message(input, i), count, MPI_DOUBLE, partner, tag, WORLD, requests + i);
  MPI_Waitall(messages, requests, MPI_STATUSES_IGNORE);
  acknowledge();
}

static void joined(void) { stream(1); }
static void window(void) { stream(0); }

static void huge(void) {
  if (rank < partner) MPI_Send(input, count, MPI_DOUBLE, partner, 1, WORLD);
  else MPI_Recv(input, count, MPI_DOUBLE, partner, 1, WORLD, MPI_STATUS_IGNORE);
  acknowledge();
}

/* Messages among all ranks. */

static int neighbour(int side) { return (rank + (side ? 1 : ranks - 1)) % ranks; }

static long open_halo(void) {
  count = size / 8, input = zeros(count, 8), output = zeros(2L * count, 8);
  return 1;
}

static void halo(void) {
  for (int side = 0; side < 2; side++)
    MPI_Irecv(message(output, side), count, MPI_DOUBLE, neighbour(side), 1 + side, WORLD, requests + side);
  for (int side = 0; side < 2; side++)
    MPI_Isend(input, count, MPI_DOUBLE, neighbour(!side), 1 + side, WORLD, requests + 2 + side);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void check_halo(void) { for (int side = 0; side < 2; side++) expect_from(message(output, side), count, neighbour(side), 0); }

static long open_anysource(void) {
  messages = rank ? 0 : BURST * (ranks - 1), count = size / 8;
  input = zeros(count, 8), output = zeros((long)messages * count, 8), numbers = zeros(messages, sizeof(int));
  return BURST * (ranks - 1);
}

static void anysource(void) {
  for (int i = 0; i < messages; i++) {
    MPI_Status status;
    MPI_Recv(message(output, i), count, MPI_DOUBLE, MPI_ANY_SOURCE, 1, WORLD, &status);
    numbers[i] = status.MPI_SOURCE;
  }
  for (int i = 0; rank && i < BURST; i++) MPI_Send(input, count, MPI_DOUBLE, 0, 1, WORLD);
  MPI_Barrier(WORLD);
}

static void check_anysource(void) {
  for (int source = 1; rank == 0 && source < ranks; source++) {
    int seen = 0;
    for (int i = 0; i < messages; i++)
      if (numbers[i] == source) seen++, expect_from(message(output, i), count, source, 0);
    expect(source, seen, BURST);
  }
}

/* Collectives. */

static int *sent, *sent_at, *received, *received_at;
static int block(int from, int to) { return (size / 8 * ((from + 2 * to + 1) % 4) + 1) / 2; }

static long open_alltoallv(void) {
  numbers = zeros(4 * (ranks + 1), sizeof(int));
  sent = numbers, sent_at = sent + ranks + 1, received = sent_at + ranks + 1, received_at = received + ranks + 1;
  for (int r = 0; r < ranks; r++) {
    sent_at[r + 1] = sent_at[r] + (sent[r] = block(rank, r));
    received_at[r + 1] = received_at[r] + (received[r] = block(r, rank));
  }
  count = sent_at[ranks], input = zeros(count, 8), output = zeros(received_at[ranks], 8);
  return 1;
}

static void alltoallv(void) { MPI_Alltoallv(input, sent, sent_at, MPI_DOUBLE, output, received, received_at, MPI_DOUBLE, WORLD); }

static void check_alltoallv(void) {
  for (int from = 0; from < ranks; from++) {
    long first = 0;
    for (int to = 0; to < rank; to++) first += block(from, to);
    expect_from((double *)output + received_at[from], received[from], from, first);
  }
}

static long term(int owner, long at) { return 1 + (owner ? owner % 2 : (salt + at) % 61); }

static long sum(long at) {
  long total = 0;
  for (int owner = 0; owner < ranks; owner++) total += term(owner, at);
  return total;
}

static long open_f32(void) { return allocate(size / 4, 4), 1; }
static void fill_f32(void) { for (long i = 0; i < count; i++) ((float *)input)[i] = term(rank, i); }
static void allreduce_f32(void) { MPI_Allreduce(input, output, count, MPI_FLOAT, MPI_SUM, WORLD); }
static void check_f32(void) { for (long i = 0; i < count; i++) expect(i, ((float *)output)[i], sum(i)); }

static void add(void *from, void *into, int *n, MPI_Datatype *type) {
  (void)type;
  const double *restrict a = from;
  double *restrict b = into;
  for (int i = 0, end = *n; i < end; i++) b[i] += a[i];
}

static long open_closure(void) { return allocate(size / 8, 8), 1; }
static void fill_closure(void) { for (long i = 0; i < count; i++) ((double *)input)[i] = term(rank, i); }
static void closure(void) { MPI_Allreduce(input, output, count, MPI_DOUBLE, addition, WORLD); }
static void check_closure(void) { for (long i = 0; i < count; i++) expect(i, ((double *)output)[i], sum(i)); }

/* Making communicators. Each run frees the one before. */

static void free_made(void) { if (made != MPI_COMM_NULL) MPI_Comm_free(&made); }
static long open_creation(void) { return count = 0, numbers = zeros(ranks, sizeof(int)), 1; }
static void duplicate(void) { free_made(), MPI_Comm_dup(WORLD, &made); }
static void split(void) { free_made(), MPI_Comm_split(WORLD, rank % 2, ranks - rank, &made); }

static void expect_members(int n, int first, int step) {
  int members;
  MPI_Comm_size(made, &members);
  expect(0, members, n);
  MPI_Allgather(&rank, 1, MPI_INT, numbers, 1, MPI_INT, made);
  for (int i = 0; i < n; i++) expect(i, numbers[i], first + i * step);
}

static void check_dup(void) { expect_members(ranks, 0, 1); }

static void check_split(void) {
  int n = (ranks + 1 - rank % 2) / 2;
  expect_members(n, 2 * (n - 1) + rank % 2, -2);
}

enum needs { ANY_RANKS, SEVERAL, PAIRS };

static const struct timed {
  const char *name;
  long (*open)(void);
  void (*fill)(void), (*run)(void), (*check)(void);
  enum needs needs;
} cases[] = {
    {"structs", open_structs, fill_structs, structs, check_structs, PAIRS},
    {"threads", open_threads, fill_threads, threads, check_threads, PAIRS},
    {"joined", open_joined, fill_stream, joined, check_stream, PAIRS},
    {"requests", open_requests, fill_stream, window, check_stream, PAIRS},
    {"huge", open_huge, fill_stream, huge, check_stream, PAIRS},
    {"join_halo", open_halo, fill_one, halo, check_halo, ANY_RANKS},
    {"anysource", open_anysource, fill_one, anysource, check_anysource, SEVERAL},
    {"alltoallv", open_alltoallv, fill_one, alltoallv, check_alltoallv, ANY_RANKS},
    {"allreduce_f32", open_f32, fill_f32, allreduce_f32, check_f32, ANY_RANKS},
    {"closure", open_closure, fill_closure, closure, check_closure, ANY_RANKS},
    {"dup", open_creation, fill_one, duplicate, check_dup, ANY_RANKS},
    {"split", open_creation, fill_one, split, check_split, ANY_RANKS},
};

/* Nanoseconds for `calls` runs, on the slowest rank. */
static double batch(const struct timed *c, long calls) {
  struct timespec start, end;
  MPI_Barrier(WORLD);
  clock_gettime(CLOCK_MONOTONIC, &start);
  while (calls--) c->run();
  clock_gettime(CLOCK_MONOTONIC, &end);
  double spent = (end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec);
  MPI_Allreduce(MPI_IN_PLACE, &spent, 1, MPI_DOUBLE, MPI_MAX, WORLD);
  return spent;
}

static double measure(const struct timed *c) {
  long operations = c->open(), calls = 1;
  salt = 0, c->fill();
  batch(c, 1);
  while (batch(c, calls) < 5e6) calls *= 2;
  double sorted[BATCHES];
  for (int n = 0; n < BATCHES; n++) {
    double time = batch(c, calls) / calls;
    int at = n;
    for (; at > 0 && sorted[at - 1] > time; at--) sorted[at] = sorted[at - 1];
    sorted[at] = time;
  }
  salt = 1, c->fill(), c->run(), c->check();
  free_made(), free(input), free(output), free(numbers);
  input = output = numbers = NULL;
  return sorted[BATCHES / 2] / operations;
}

static const struct timed *parse(const char *argument) {
  char name[32];
  int end = 0;
  if (sscanf(argument, "%31[^:]:%ld%n", name, &size, &end) != 2 || argument[end] || size < 0) return NULL;
  for (const struct timed *c = cases; c < cases + sizeof cases / sizeof *cases; c++)
    if (!strcmp(name, c->name)) return (c->needs == PAIRS && ranks % 2) || (c->needs == SEVERAL && ranks < 2) ? NULL : c;
  return NULL;
}

static void make_particle_type(void) {
  MPI_Aint offsets[] = {offsetof(struct particle, position), offsetof(struct particle, id), offsetof(struct particle, kind)};
  MPI_Datatype fields, types[] = {MPI_DOUBLE, MPI_UINT32_T, MPI_UINT8_T};
  MPI_Type_create_struct(3, (int[]){3, 1, 1}, offsets, types, &fields);
  MPI_Type_create_resized(fields, 0, sizeof(struct particle), &particle_type);
  MPI_Type_free(&fields);
  MPI_Type_commit(&particle_type);
}

int main(int argc, char **argv) {
  int wanted = MPI_THREAD_SINGLE, provided;
  for (int a = 1; a < argc; a++)
    if (!strncmp(argv[a], "threads:", 8)) wanted = MPI_THREAD_MULTIPLE;
  MPI_Init_thread(&argc, &argv, wanted, &provided);
  if (provided < wanted) stop(2, "threads", "this library lacks MPI_THREAD_MULTIPLE");
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  partner = rank ^ 1;
  make_particle_type();
  MPI_Op_create(add, 1, &addition); /* commutative, which leaves the library every algorithm */
  for (int a = 1; a < argc; a++) {
    const struct timed *c = parse(argv[a]);
    if (!c) stop(2, argv[a], "not a CASE:SIZE that runs on these ranks");
    double nanoseconds = measure(c);
    if (rank == 0) printf("%s %.1f\n", argv[a], nanoseconds), fflush(stdout);
  }
  MPI_Op_free(&addition);
  MPI_Type_free(&particle_type);
  return MPI_Finalize();
}
